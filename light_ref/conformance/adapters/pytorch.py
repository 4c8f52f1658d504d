"""PyTorch as a framework for adapters."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ...arguments import InputError
from .framework import Curve, Framework, Tensor, Tensors


class PyTorch(Framework):
    def __init__(self, device: Any) -> None:
        try:
            self.device = torch.zeros(1, device=device).device
        except (RuntimeError, AssertionError, TypeError) as error:
            raise InputError(f"PyTorch cannot use device={device!r}: {error}") from None

    def scope(self, dtype: str) -> AbstractContextManager[Any]:
        return torch.enable_grad()

    def tensor(self, array: NDArray[Any], dtype: str) -> Tensor:
        return torch.from_numpy(np.array(array)).to(self.device, getattr(torch, dtype))

    def array(self, tensor: Tensor) -> NDArray[Any]:
        if not torch.is_tensor(tensor):
            return np.asarray(tensor)
        carried = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
        return carried.detach().cpu().numpy().copy()

    def gradient(self, function: Callable[[Tensors], Tensor], at: Tensors) -> Tensors:
        leaves = {name: tensor.detach().requires_grad_() for name, tensor in at.items()}
        # A leaf refuses in-place operations, which a layer's input allows.
        total = function({name: leaf.clone() for name, leaf in leaves.items()}).sum()
        if total.requires_grad:
            torch.autograd.backward(total, inputs=list(leaves.values()))
        return {n: torch.zeros_like(x) if x.grad is None else x.grad for n, x in leaves.items()}

    def mapped_gradient(self, curve: Curve, at: Tensors, t: Tensor) -> Tensors:
        gradient = torch.func.grad(lambda at, row: curve(at, row).sum())
        return torch.func.vmap(gradient, in_dims=(None, 0))(at, t)

    def descend(
        self, optimizer: Any, parameters: Tensors, gradients: Tensors, state: Any
    ) -> tuple[Tensors, Any]:
        if state is None:
            held = {name: torch.nn.Parameter(x.clone()) for name, x in parameters.items()}
            state = held, optimizer(list(held.values()))
        held, stepper = state
        for name, parameter in held.items():
            parameter.data, parameter.grad = parameters[name], gradients[name]
        stepper.step()
        return held, state

    def build(self, make: Callable[[], Any], dtype: str) -> tuple[Any, Tensors, Curve]:
        default = torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)  # or torch.tensor(r) would round r to float32
        try:
            module = make()
        finally:
            torch.set_default_dtype(default)
        if not isinstance(module, torch.nn.Module):
            raise InputError(
                f"light takes no t first, so it must build a torch.nn.Module, not {type(module)}"
            )
        module.to(self.device, getattr(torch, dtype))
        found = {
            path.rpartition(".")[2]: (path, parameter.detach())
            for path, parameter in module.named_parameters()
            if parameter.requires_grad
        }

        def curve(learnable: Tensors, t: Tensor) -> Tensor:
            replaced = {found[name][0]: tensor for name, tensor in learnable.items()}
            return torch.func.functional_call(module, replaced, (t,))

        return module, {name: tensor for name, (_, tensor) in found.items()}, curve
