"""A torch module as an ONNX graph, which plays without pickle, without torch and without the module's code.

A graph may come from a stranger's run folder. So it may not loop or read other files, and its RAM is limited.
"""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from agents.policies.adapter import reading
from agents.policies.greedy import greedy
from chase_env.errors import InputError
from chase_env.game.observation import Observations, layout_of
from chase_env.players.answers import PolicyError, States
from chase_env.players.play import WayToPlay

INPUTS = ("observations", "states")  # Only a recurrent graph has the second of each.
OUTPUTS = ("outputs", "next_states")
GRAPH_FORMAT = 2  # Format 1 had no checksum.
LOOPS = ("Loop", "Scan", "SequenceMap")  # ONNX's operators that repeat a part of the graph.
MOST_BYTES = 2**30  # For the working arrays of all the graphs in this process.
ROWS_AT_ONCE = 512


class Graph:
    """An ONNX model, whose metadata has its `format`, what its `outputs` mean, and whether it is `greedy`."""

    def __init__(self, content: bytes) -> None:
        import onnx

        self.content = content
        try:
            _require_harmless(onnx.load_model_from_string(content))
            self._session = _open_session(content)
        except InputError:
            raise
        except Exception as error:  # Protobuf and the runtime each have their own ways to fail.
            raise InputError(f"it is no ONNX graph that can be used: {error}") from error
        self.metadata: dict[str, Any] = self._session.get_modelmeta().custom_metadata_map
        self._input_widths = {}
        for graph_input in self._session.get_inputs():
            self._input_widths[graph_input.name] = graph_input.shape[-1] if graph_input.shape else None

    def __reduce__(self) -> Any:
        return Graph, (self.content,)

    def require_intact(self) -> None:
        """Raise InputError unless the file ends with the checksum of all that comes before it."""
        checksum_size = len(with_checksum(b""))
        if with_checksum(self.content[:-checksum_size]) != self.content:
            raise InputError("its contents do not match its checksum; copy it again from the original run")

    def play(self, name: str) -> WayToPlay:
        """Make the play that reads the graph's outputs as its metadata says."""
        players, memory = layout_of(self._input_widths.get("observations") or 0)
        state_size = int(self._input_widths.get("states") or 0)
        play = WayToPlay(
            name, self._run, state_size=state_size, players=players, memory=memory, rows_at_once=ROWS_AT_ONCE
        )
        play = reading(play, self.metadata.get("outputs"))
        if self.metadata.get("greedy") == "True":
            play = greedy(play)
        return replace(play, source=self)

    def _run(self, observations: Observations, states: States) -> tuple[Any, Any]:
        arrays = np.asarray(observations, np.float32), states
        try:
            results = self._session.run(None, dict(zip(self._input_widths, arrays, strict=False)))
        except Exception as error:
            if "BFCArena" in str(error):  # The runtime has no type of error for a full arena.
                raise PolicyError(f"an ONNX graph may use {MOST_BYTES >> 30} GB, and this one needs more") from error
            raise
        if len(results) == 1:
            return results[0], states
        return results[0], results[1]


def with_checksum(model: bytes) -> bytes:
    """Append the model's SHA-256 to it. Protobuf merges joined messages, so that is one more entry of its metadata."""
    import onnx

    checksum = onnx.StringStringEntryProto(key="sha256", value=hashlib.sha256(model).hexdigest())
    return model + onnx.ModelProto(metadata_props=[checksum]).SerializeToString()


def _require_harmless(model: Any) -> None:
    for message in _messages_in(model):
        if getattr(message, "external_data", None):
            raise InputError("it refers to other files")
        if getattr(message, "op_type", None) in LOOPS:
            raise InputError(f"it has a loop (the operator {message.op_type}), which might never end")


def _messages_in(message: Any) -> Iterator[Any]:
    """Yield a protobuf message and every message inside it, at any depth."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            is_single = hasattr(value, "ListFields")
            for part in [value] if is_single else value:
                yield from _messages_in(part)


def _open_session(content: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report to Microsoft, from its import on.
    import onnxruntime

    _register_limited_arena()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A pool's idle threads would spin.
    options.log_severity_level = 4  # Errors are raised, and need not be printed too.
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Folding would compute constants of any size outside the arena.
    return onnxruntime.InferenceSession(
        content, options, ["CPUExecutionProvider"], disabled_optimizers=["ConstantFolding"]
    )


@cache
def _register_limited_arena() -> None:
    """Give the runtime a pool of RAM that cannot grow past MOST_BYTES. Only sessions that ask for it use it."""
    import onnxruntime

    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    place = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(place, onnxruntime.OrtArenaCfg({"max_mem": MOST_BYTES}))
