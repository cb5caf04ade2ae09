"""From a user's torch module to a `Graph` that plays as its agent does."""

import io
import logging
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from copy import deepcopy
from itertools import product
from typing import Any, get_args

import torch
from torch import nn

from agents.policies.adapter import Outputs
from agents.policies.graph import GRAPH_FORMAT, INPUTS, OUTPUTS, Graph
from agents.policies.trial import Trial
from chase_env.errors import InputError
from chase_env.libraries import require_libraries


def graph_of(module: nn.Module, trials: Sequence[Trial]) -> Graph:
    """Export the module, with whichever reading of its outputs passes the trials. Raise InputError if none does."""
    require_libraries("storing a torch module", "onnx", "onnxruntime", "onnxscript")
    from onnx.helper import set_model_props

    model = _exported(module, trials[0])
    for is_greedy, outputs in product((False, True), get_args(Outputs)):
        set_model_props(model, {"format": str(GRAPH_FORMAT), "outputs": outputs, "greedy": str(is_greedy)})
        with suppress(InputError):
            graph = Graph(model.SerializeToString())
            if all(trial.holds_for(graph.play("graph"), most) for trial in trials for most in (1, None)):
                return graph
    raise InputError("its module plays otherwise as ONNX")


class _Tensors(nn.Module):
    """Gives a module's outputs as a tensor. A recurrent one returns them first, and its next states last."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: torch.Tensor) -> Any:
        result = self.module(*inputs)
        outputs, *after = result if isinstance(result, tuple | list) else [result]
        return getattr(outputs, "probs", outputs), *(after[-1:] if inputs[1:] else ())


def _exported(module: nn.Module, trial: Trial) -> Any:
    """Export a copy for batches of any size. The exporter's many remarks are of no use to our users."""
    example = tuple(torch.zeros(3, one.shape[1]) for one in (trial.observations, trial.states) if one.shape[1])
    shapes = (({0: torch.export.Dim.DYNAMIC},) * len(example),)
    names: Any = {"input_names": INPUTS[: len(example)], "output_names": OUTPUTS[: len(example)]}
    validates = torch.distributions.Distribution._validate_args
    silenced = logging.root.manager.disable
    try:
        torch.distributions.Distribution.set_default_validate_args(False)  # Its checks branch on the data.
        logging.disable()
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()), redirect_stdout(io.StringIO()):
            copy = _Tensors(deepcopy(module)).to("cpu", torch.float32).eval()
            program: Any = torch.onnx.export(copy, example, dynamo=True, dynamic_shapes=shapes, verbose=False, **names)
    except Exception as error:  # Exporting runs the user's code, and so can raise anything.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise InputError(f"its module cannot be exported to ONNX ({cause})") from error
    finally:
        torch.distributions.Distribution.set_default_validate_args(validates)
        logging.disable(silenced)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # These quote the user's source, and the paths of its files.
    return program.model_proto
