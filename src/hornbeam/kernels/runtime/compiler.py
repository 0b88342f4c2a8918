"""Numba's compiler, without the work that kernels do not need.

Numba optimises every function and makes machine code of it, then does both again in each caller.
Here an inline function is only simplified, and the finished kernel is optimised once.
"""

from functools import cache
from typing import Any

from numba.core import codegen, compiler, typed_passes, types, untyped_passes, utils

from hornbeam.core.threads import stop_if_abandoned

# Slow passes, for closures, array expressions and `inspect_types`.
_NEEDLESS_PASSES = (
    untyped_passes.InlineClosureLikes,
    typed_passes.NopythonRewrites,
    typed_passes.AnnotateTypes,
)


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    _linking_libraries: list[Any]

    def add_linking_library(self, library: Any) -> None:
        """Callees come after their callers, since LLVM links only what is called already."""
        library._ensure_finalized()
        added = [library, *library._linking_libraries]
        earlier = [other for other in self._linking_libraries if other not in added]
        self._linking_libraries = earlier + added

    def _optimize_functions(self, module: Any) -> None:
        """Kernels run 5-10% slower unless each function is simplified before it is inlined."""
        module.data_layout = self.codegen._data_layout
        for function in module.functions:
            # Numba's wrapper, which only unpacks the arguments, gains nothing from it.
            if not function.is_declaration and not function.name.startswith("_ZN7cpython"):
                passes, builder = self.codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        stop_if_abandoned()
        passes, builder = self.codegen._module_pass_manager()
        passes.run(self._final_module, builder)
        stop_if_abandoned()


class _InlineLibrary(_KernelLibrary):
    def finalize(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    library_type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        # Numba's lock is held, so no other code is compiled with this change.
        function_type: Any = types.Function
        usual, function_type.get_call_type = function_type.get_call_type, _call_type
        try:
            return super().compile_extra(function)
        finally:
            function_type.get_call_type = usual

    def define_pipelines(self) -> list[Any]:
        stop_if_abandoned()
        state = self.state
        state.library = self.library_type(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]


class InlineCompiler(KernelCompiler):
    library_type = _InlineLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        # Callers find a function by its entry point, which must be some built-in of its own.
        entry_point = result.__sizeof__
        result.target_context.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point)


def _call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Numba tries every meaning of an operator anew each time that it meets one."""
    if function.typing_key in utils.OPERATORS_TO_BUILTINS and not keywords:
        return _operator_type(function, context, *arguments)
    return types.BaseFunction.get_call_type(function, context, arguments, keywords)


@cache
def _operator_type(operator: Any, context: Any, *operands: Any) -> Any:
    return types.BaseFunction.get_call_type(operator, context, operands, {})
