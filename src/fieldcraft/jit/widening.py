"""One specialisation for each helper, whatever constants and integer widths its callers pass.

Kernels rely on it: without it, a helper that returns an argument in a named tuple may have two types of result.
"""

from typing import Any

from numba.core import types
from numba.core.registry import CPUDispatcher


def _widened(argument: Any) -> Any:
    plain = types.unliteral(argument)
    return types.int64 if isinstance(plain, types.Integer) and plain.signed else plain


class WideningDispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, args)), {k: _widened(v) for k, v in kws.items()})
