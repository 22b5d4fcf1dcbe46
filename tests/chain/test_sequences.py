import numpy as np
import pytest

from chaintag import jit
from chaintag.chain.sequences import longest
from chaintag.core.arrays import offsets_of


@pytest.mark.parametrize(("lengths", "most"), [([], 0), ([0], 0), ([5, 0, 2], 5), ([1, 3], 3)])
def test_longest(lengths, most):
    assert longest(offsets_of(lengths)) == most


@pytest.mark.skipif(not jit.IS_TUNED, reason="stock Numba takes any types")
@pytest.mark.parametrize("offsets", [np.arange(4, dtype=np.int32), np.arange(8)[::2]])
def test_the_tests_catch_a_direct_kernel_called_with_other_types(offsets):
    longest(offsets_of([1]))
    with pytest.raises(TypeError, match="longest takes"):
        longest(offsets)
