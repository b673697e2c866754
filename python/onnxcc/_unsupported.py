"""What ONNX Runtime's Python API has and onnxcc does not. Each says so when used."""

from collections.abc import Callable
from typing import Any, NoReturn

from onnxcc._errors import Unsupported


def unsupported(name: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object, **keywords: object) -> NoReturn:
        raise Unsupported(f"{name} is not supported by onnxcc")

    return refuse


class Missing(type):
    """Of classes that annotations and `isinstance` may still name."""

    def __call__(cls, *arguments: object, **keywords: object) -> NoReturn:
        unsupported(cls.__name__)()

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        unsupported(f"{cls.__name__}.{name}")()


MISSING = {
    name: Missing(name, (), {})
    for name in (
        "AdapterFormat",
        "LoraAdapter",
        "ModelCompiler",
        "ModelPackage",
        "ModelPackageComponentContext",
        "ModelPackageContext",
        "ModelPackageOptions",
        "ModelPackageWriteMode",
        "OrtCompileApiFlags",
        "OrtDeviceMemoryType",
        "OrtDeviceVendorId",
        "OrtEpAssignedNode",
        "OrtEpAssignedSubgraph",
        "OrtEpContextData",
        "OrtEpContextDataBuffer",
        "OrtEpDevice",
        "OrtExecutionProviderDevicePolicy",
        "OrtExternalInitializerInfo",
        "OrtHardwareDevice",
        "OrtHardwareDeviceType",
        "OrtMemoryInfoDeviceType",
        "OrtSparseFormat",
        "OrtSyncStream",
        "SparseTensor",
        "register_execution_provider_library",
        "unregister_execution_provider_library",
    )
}
