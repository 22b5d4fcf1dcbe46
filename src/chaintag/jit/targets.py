"""The processors that kernels are compiled for."""

from typing import NamedTuple

# x86-64-v3 is every x86 processor with AVX2, so kernels for it can travel in a wheel or an image.
_BASELINE = "x86-64-v3"
_BASELINE_FEATURES = {
    *("cx16", "popcnt", "sahf", "sse3", "ssse3", "sse4.1", "sse4.2"),
    *("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"),
}


class Target(NamedTuple):
    """In LLVM's words. `features` is as in "+avx2,-avx512f"."""

    triple: str
    processor: str
    features: str

    def portable(self) -> "Target":
        """The baseline, if this processor has all of its instructions; else this one alone."""
        present = {name[1:] for name in self.features.split(",") if name.startswith("+")}
        return Target(self.triple, _BASELINE, "") if present >= _BASELINE_FEATURES else self

    def environment(self) -> dict[str, str]:
        """The variables that make Numba compile for it."""
        return {"NUMBA_CPU_NAME": self.processor, "NUMBA_CPU_FEATURES": self.features}
