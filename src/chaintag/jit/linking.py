"""A compiler for routines that leaves all optimisation to the kernels that link them in.

Numba would optimise each routine and make machine code for it, and again in each of its callers,
and in theirs. Doing that once halves the time to compile.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnoptimisedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """Numba asks for it only to point the machine code, of which there is none, at Python."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class RoutineCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _UnoptimisedLibrary(codegen, function.__name__)
        return super().compile_extra(function)
