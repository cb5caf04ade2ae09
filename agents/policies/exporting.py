"""From a user's torch module to a `Graph` that plays as its agent does."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from copy import deepcopy
from itertools import product
from typing import Any, get_args

import torch
from torch import nn

from agents.policies.adapter import Outputs
from agents.policies.graph import GRAPH_FORMAT, INPUTS, OUTPUTS, Graph, with_checksum
from agents.policies.trial import TrialAnswers
from chase_env.errors import InputError
from chase_env.libraries import require_libraries

HALF_PRECISIONS = (torch.float16, torch.bfloat16)
EXAMPLE_ROWS = 3  # The exporter would take a batch of 0 or 1 for a fixed size.


class Exporter:
    """Exports a module again and again as it trains. An export takes seconds, so later ones only change its weights."""

    def __init__(self) -> None:
        self._program: Any = None  # The latest export, as a torch.onnx.ONNXProgram.
        # The ways to read a graph's outputs, as (greedy, outputs). The one that served last comes first.
        self._readings = list(product((False, True), get_args(Outputs)))

    def graph_of(self, module: nn.Module, trials: Sequence[TrialAnswers]) -> Graph:
        """Return a graph that passes the trials of the module's agent, or raise InputError."""
        require_libraries("storing a torch module", "onnx", "onnxruntime", "onnxscript")
        if self._program is not None:
            with suppress(InputError):  # More than its weights may have changed.
                self._apply_weights(module)
                return self._checked_graph(trials)
        self._program = _export(module, trials[0])
        try:
            return self._checked_graph(trials)
        except InputError as error:
            if any(weights.dtype in HALF_PRECISIONS for weights in module.parameters()):
                raise InputError(
                    f"{error}, since it computes in half precision and a graph does so in float32; "
                    "log copy.deepcopy(network).float() in its place"
                ) from error
            raise

    def _apply_weights(self, module: nn.Module) -> None:
        wrapped = _ReturnsTensors(module)
        tensors: dict[str, torch.Tensor] = dict(wrapped.named_parameters(remove_duplicate=False))
        tensors.update(wrapped.named_buffers(remove_duplicate=False))
        weights = {}
        for name, initializer in self._program.model.graph.initializers.items():
            if name in tensors:
                tensor = tensors[name].detach().cpu()
                if tuple(tensor.shape) != tuple(initializer.const_value.shape):
                    raise InputError(f"{name} has changed its shape")
                weights[name] = tensor.float() if tensor.is_floating_point() else tensor
        self._program.apply_weights(weights)

    def _checked_graph(self, trials: Sequence[TrialAnswers]) -> Graph:
        """Find the reading of the program's outputs that passes the trials, and write it into the graph's metadata."""
        from onnx.helper import set_model_props

        model = self._program.model_proto
        for reading in self._readings:
            is_greedy, outputs = reading
            set_model_props(model, {"format": str(GRAPH_FORMAT), "outputs": outputs, "greedy": str(is_greedy)})
            try:
                graph = Graph(with_checksum(model.SerializeToString()))
            except InputError as error:
                raise InputError(f"its module cannot be used as ONNX, because {error}") from error
            if _passes(graph, trials):
                self._readings.remove(reading)
                self._readings.insert(0, reading)
                return graph
        raise InputError("its module plays otherwise as ONNX")


def _passes(graph: Graph, trials: Sequence[TrialAnswers]) -> bool:
    """Tell whether the graph gives each trial's answers, both to a single turn and to all of them."""
    try:
        play = graph.play("graph")
        return all(trial.holds_for(play, most=1) and trial.holds_for(play) for trial in trials)
    except InputError:
        return False


class _ReturnsTensors(nn.Module):
    """Makes a module return plain tensors: its outputs and, if it is recurrent, its next states."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: torch.Tensor) -> Any:
        results = self.module(*inputs)
        if not isinstance(results, tuple | list):
            results = [results]
        outputs = getattr(results[0], "probs", results[0])  # A distribution is stored as its probabilities.
        is_recurrent = len(inputs) > 1
        return (outputs, results[-1]) if is_recurrent else (outputs,)


def _export(module: nn.Module, trial: TrialAnswers) -> Any:
    """Export a copy of the module, for batches of any size."""
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError("TorchScript cannot be exported to ONNX, so log the module that it was scripted from")
    example = [torch.zeros(EXAMPLE_ROWS, trial.observations.shape[1])]
    if trial.states.shape[1]:
        example.append(torch.zeros(EXAMPLE_ROWS, trial.states.shape[1]))
    any_rows = {0: torch.export.Dim.DYNAMIC}
    try:
        with _silenced(), _without_validation():
            program: Any = torch.onnx.export(
                _ReturnsTensors(deepcopy(module)).to("cpu", torch.float32).eval(),
                tuple(example),
                input_names=INPUTS[: len(example)],
                output_names=OUTPUTS[: len(example)],
                dynamic_shapes=((any_rows,) * len(example),),
                dynamo=True,
                optimize=False,  # That would fold weights into constants, which could then not be replaced.
                verbose=False,
            )
    except Exception as error:  # Exporting runs the user's code, and so can raise anything.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise InputError(f"its module cannot be exported to ONNX ({cause})") from error
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # These quote the user's source, and the paths of its files.
    return program


@contextmanager
def _silenced() -> Iterator[None]:
    """Hide the exporter's many remarks, which are of no use to our users."""
    disabled_level = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()), redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(disabled_level)


@contextmanager
def _without_validation() -> Iterator[None]:
    """Stop torch's distributions from checking their arguments, since a branch on data cannot be exported."""
    validates = torch.distributions.Distribution._validate_args
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.distributions.Distribution.set_default_validate_args(validates)
