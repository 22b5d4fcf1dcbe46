"""Numba's compiler, set up for loops that go round a few times each, and for a short wait."""

from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple(list(map(_unsigned, index)))
    return types.uintp if isinstance(index, types.Integer) else index


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):  # type: ignore[misc]
    """A pass that spares each access the test for a negative index: 10% of tagging's time."""

    _name = "chaintag_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_access = isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"
            if is_access and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                if isinstance(state.typemap[node.index.name], types.Literal):
                    continue
                del state.calltypes[node]  # the mapping refuses a second value
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A library that is optimised once, as a whole.

    Its loops are neither unrolled nor vectorised, which would cost 10% as they are short.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:  # a callee, not the kernel itself
                function.linkage = "internal"  # so it loses unused arguments: 8% faster
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        passes = llvm.create_pass_builder(self._codegen._tm, options)
        passes.getModulePassManager().run(self._final_module, passes)


class _RoutineLibrary(_KernelLibrary):
    """A library that is neither optimised nor made into machine code until a kernel links it.

    That saves 15% of the time of compiling.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """A stand-in. Numba uses it only to link machine code to Python, and here there is none."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class KernelCompiler(Compiler):  # type: ignore[misc]
    library = _KernelLibrary

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.add_pass_after(_UnsignedIndices, NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class RoutineCompiler(KernelCompiler):
    library = _RoutineLibrary
