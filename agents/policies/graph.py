"""A torch module as an ONNX graph, which plays without pickle, without torch and without the module's code."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from agents.policies.adapter import reading
from agents.policies.greedy import greedy
from chase_env.errors import InputError
from chase_env.game.observation import Observations, layout_of
from chase_env.players.answers import States
from chase_env.players.play import Play

INPUTS = ("observations", "states")  # Only a recurrent graph has the second of each.
OUTPUTS = ("outputs", "next_states")
GRAPH_FORMAT = 1


class Graph:
    """An ONNX model, whose metadata has its `format`, what its `outputs` mean, and whether it is `greedy`."""

    def __init__(self, content: bytes) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report to Microsoft, from its import on.
        import onnx
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A pool's idle threads would spin.
        options.log_severity_level = 4  # Errors are raised, and need not be printed too.
        self.content = content
        try:
            if _reads_files(onnx.load_model_from_string(content)):
                raise InputError("it refers to other files")
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # Protobuf and the runtime each have their own ways to fail.
            raise InputError(f"it is no ONNX graph that can be used: {error}") from error
        self.metadata: dict[str, Any] = self._session.get_modelmeta().custom_metadata_map
        self._widths = {one.name: (one.shape or [None])[-1] for one in self._session.get_inputs()}

    def __reduce__(self) -> Any:
        return Graph, (self.content,)

    def play(self, name: str) -> Play:
        """Make the play that reads its outputs as the metadata says."""
        players, memory = layout_of(self._widths.get("observations") or 0)
        play = Play(name, self._run, int(self._widths.get("states") or 0), players, memory)
        play = reading(play, self.metadata.get("outputs"))
        return replace(greedy(play) if self.metadata.get("greedy") == "True" else play, source=self)

    def _run(self, observations: Observations, states: States) -> tuple[Any, Any]:
        inputs = dict(zip(self._widths, (np.asarray(observations, np.float32), states), strict=False))
        outputs, *after = self._session.run(None, inputs)
        return outputs, after[0] if after else states


def _reads_files(message: Any) -> bool:
    """Tell whether a tensor anywhere in this protobuf message keeps its data in another file."""
    parts = [value for field, value in message.ListFields() if field.message_type]
    inner = (one for part in parts for one in ([part] if hasattr(part, "ListFields") else part))
    return bool(getattr(message, "external_data", None)) or any(map(_reads_files, inner))
