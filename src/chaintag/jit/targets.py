"""The processors that kernels are compiled for."""

from typing import NamedTuple

# x86-64-v3 is every x86 processor with AVX2, so kernels for it can travel in a wheel or an image.
_BASELINE = "x86-64-v3"
_BASELINE_FEATURES = {
    *("cx16", "popcnt", "sahf", "sse3", "ssse3", "sse4.1", "sse4.2"),
    *("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"),
}


class Target(NamedTuple):
    """A processor as LLVM describes it. `features` is a string such as "+avx2,-avx512f"."""

    triple: str
    processor: str
    features: str

    def portable(self) -> "Target":
        """Return the baseline target if this processor can run it, and otherwise this target."""
        present = {name[1:] for name in self.features.split(",") if name.startswith("+")}
        return Target(self.triple, _BASELINE, "") if present >= _BASELINE_FEATURES else self

    def environment(self) -> dict[str, str]:
        """Return the environment variables that make Numba compile for this target."""
        return {"NUMBA_CPU_NAME": self.processor, "NUMBA_CPU_FEATURES": self.features}
