"""Which floating-point type training computes in."""

import torch


def fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return device.type == "cpu" and native and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def mixed(precision: str | int, device: torch.device) -> bool:
    """Whether this `trainer.precision` means bfloat16 on this device."""
    return fast_bfloat16(device) if precision == "auto" else precision == "bf16-mixed"


def working_dtype(tensor: torch.Tensor) -> torch.dtype:
    """Autocast's type where it is on, else the tensor's own."""
    device = tensor.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else tensor.dtype
