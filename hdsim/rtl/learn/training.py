"""The logic that trains on chip: which units each command runs, and what then becomes of each window."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import STEP_LIMIT, Config
from hdsim.rtl.bus.framing import TAG
from hdsim.rtl.bus.ordering import OF_MODEL, OF_TRAINING, WINDOW_COUNT, Referee
from hdsim.rtl.bus.provenance import ModelRecord, TrainingRecord, among, memory_flags
from hdsim.rtl.bus.registers import COMMAND_BITS, WRITERS, Command, accumulator_rows
from hdsim.rtl.learn.calibration import Calibrator
from hdsim.rtl.learn.descriptor import Describer
from hdsim.rtl.learn.drawing import Drawer
from hdsim.rtl.learn.ensemble import Averager, Deployer
from hdsim.rtl.learn.learner import Census, Learner, Normaliser
from hdsim.rtl.learn.ranking import Ranker
from hdsim.rtl.learn.threshold import Surveyor
from hdsim.rtl.learn.workspace import Eraser, Unit, Workspace, request_layout, row_count
from hdsim.rtl.lib.memory import row_writer
from hdsim.rtl.lib.procedure import Procedure

_MEMORIES = ("accumulators", "selection", "sizes")
_RANKING = (Command.RANK_VARIANCE, Command.RANK_DISAGREEMENT)
_LABELLED = (Command.BUNDLE, Command.TRAIN, Command.REGRESS, Command.DESCRIBE)
_CALIBRATING = (Command.SUM, Command.DEVIATE)
_SELECTIVE = (Command.CALIBRATE, Command.REGENERATE, Command.BUNDLE, Command.NORMALISE)
_SETTLING = 6  # A window's last element is in a calibrator's memory this long after the datapath falls idle.


class LearningLogic(wiring.Component):
    """Runs `command` at `start`, and treats each window `accepted` afterwards as that command says.

    It watches the datapath's streams, whose payloads have the given `shapes`, and writes its memories.
    `listening` says that windows are for it and give no results. `in_order` judges the command in `word`.
    The host reaches its own memories by `row`, `column`, `poke` and `peeked` while it is not `busy`, and
    `loaded` pulses when it writes one of the model's. `unfinished` says that those do not make a model.
    """

    def __init__(self, config: Config, shapes: dict[str, Any]) -> None:
        self._config, self._shapes = config, shapes
        super().__init__(
            {
                "start": In(1),
                "command": In(COMMAND_BITS),
                "selected": In(1),
                "argument": In(32),
                "seed": In(32),
            }
            | {"accepted": In(1), "tag": In(TAG), "encoding": In(1), "busy": Out(1), "in_order": Out(1)}
            | {"labelled": Out(1), "listening": Out(1), "classify": Out(1, init=1)}
            | {"loaded": In(memory_flags(config)), "unfinished": Out(1)}
            | {"events": Out(data.StructLayout({"updates": 1, "regenerated": 1, "overflows": 1}))}
            | {"row": In(range(row_count(config))), "column": In(range(max(config.dim, config.domains, 2)))}
            | {"word": In(32), "poke": In(data.StructLayout(dict.fromkeys(_MEMORIES, 1)))}
            | {"peeked": Out(data.StructLayout(dict.fromkeys(_MEMORIES, 32)))}
            | {name: In(stream.Signature(shape, always_ready=True)) for name, shape in shapes.items()}
            | {f"{name}_memory": Out(row_writer(layout)) for name, layout in config.memories.items()}
        )
        self._windows = Signal(WINDOW_COUNT, name="windows")
        self._commanded = Signal(name="commanded")

    def _is(self, *commands: Command) -> Any:
        return among(self.command, *commands)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config = self._config
        units: dict[str, Any] = {
            "learner": Learner(config, self._shapes["elements"]),
            "drawer": Drawer(config),
            "eraser": Eraser(config),
            "normaliser": Normaliser(config),
            "census": Census(config),
            "ranker": Ranker(config),
            "averager": Averager(config),
            "class": Deployer(config),
            "calibration": Calibrator(config.scale, config.memories["calibration"], self._shapes["elements"]),
        }
        if "features" in config.memories:
            scale = config.encoder.feature_scale(config)
            units["features"] = Calibrator(scale, config.memories["features"], self._shapes["features"])
        if "descriptor" in config.memories:
            units["descriptor"] = Describer(config)
        if "threshold" in config.memories:
            units["threshold"] = Surveyor(config, self._shapes["result"])
        for name, unit in units.items():
            m.submodules[f"{name}_unit"] = unit
        for name in filter(WRITERS.get, config.memories):
            writer = units["drawer" if name == "encoder" else name].memory
            wiring.connect(m, writer, wiring.flipped(getattr(self, f"{name}_memory")))
        self._wire(m, units)
        self._share_workspace(m, units)
        self._referee(m, units)
        self._sequence(m, units)
        return m

    def _sequence(self, m: Module, units: dict[str, Any]) -> None:
        """Every unit is started from one place, so a command is the set of stages that it passes through."""
        stages = {
            "drawer": (Command.REGENERATE,),
            "eraser": (Command.REGENERATE, Command.REGRESS, Command.DESCRIBE),
            "features": (*_CALIBRATING, Command.PREPARE),
            "calibration": (*_CALIBRATING, Command.CALIBRATE),
            "averager": (Command.ENSEMBLE,),
            "normaliser": (Command.NORMALISE, Command.ENSEMBLE, Command.STORE_DESCRIPTORS),
            "census": (Command.RANK_VARIANCE, *[Command.QUANTIZE] * self._config.head.keeps_domains),
            "ranker": _RANKING,
            "class": (Command.QUANTIZE,),
            "descriptor": (Command.STORE_DESCRIPTORS,),
            "threshold": (Command.SET_THRESHOLD,),
        }
        p = Procedure(m, self.start, "command_step")
        for name, commands in stages.items():
            if name in units:
                with p.when(self._is(*commands)):
                    p.call(units[name])
        p.do(self._windows.eq(0))
        p.finish(self._commanded)

        learned = Signal()
        p = Procedure(m, self.accepted & self.listening, "window_step")
        p.do(self._windows.eq(self._windows + ~self._windows.all()))
        p.until(~self.encoding)
        p.wait(_SETTLING)
        with p.when(self.labelled):
            p.call(units["learner"])
        p.finish(learned)
        m.d.sync += [
            self.busy.eq(
                self.start | self.accepted & self.listening | self.busy & ~self._commanded & ~learned
            ),
            self.labelled.eq(self._is(*_LABELLED)),
            self.listening.eq(self._is(*_LABELLED, *_CALIBRATING, Command.SURVEY)),
            self.classify.eq(~self._is(*_LABELLED, *_CALIBRATING)),
        ]

    def _referee(self, m: Module, units: dict[str, Any]) -> None:
        m.submodules.referee = referee = Referee(self._config)
        m.d.comb += [
            referee.command.eq(self.command),
            referee.proposed.eq(self.word),
            referee.argument.eq(self.argument),
            referee.windows.eq(self._windows),
            self.in_order.eq(referee.in_order),
        ]
        for unit in units.values():
            if isinstance(unit, Calibrator):
                m.d.comb += [unit.log_windows.eq(referee.log_windows), unit.command.eq(self.command)]

        m.submodules.model_record = model = ModelRecord(self._config)
        m.submodules.training_record = training = TrainingRecord(self._config)
        for record, findings in ((model, OF_MODEL), (training, OF_TRAINING)):
            for name in ("command", "selected", "start", "loaded"):
                m.d.comb += getattr(record, name).eq(getattr(self, name))
            m.d.comb += [getattr(referee, name).eq(getattr(record, name)) for name in findings]
        m.d.comb += [
            model.done.eq(self._commanded),
            training.accepted.eq(self.accepted),
            training.tag.eq(self.tag),
        ]
        m.d.sync += [
            self.unfinished.eq(model.stale.as_value().any() | model.redrawn),
            training.stepping.eq((self.argument & STEP_LIMIT).any()),
            training.sized.eq(Cat(size.any() for size in units["averager"].sizes)),
            training.poke.valid.eq(self.poke.accumulators),
            training.poke.row.eq(self.row),
            training.poke.first.eq(self.column == 0),
            training.poke.last.eq(self.column == self._config.dim - 1),
            training.poke.nonzero.eq(self.word.any()),
        ]

    def _wire(self, m: Module, units: dict[str, Any]) -> None:
        learner, drawer, ranker = units["learner"], units["drawer"], units["ranker"]
        for watcher in (learner.elements, units["calibration"].items):
            wiring.connect(m, wiring.flipped(self.elements), watcher)
        m.d.comb += [
            *(learner.tag.eq(self.tag), learner.command.eq(self.command), learner.argument.eq(self.argument)),
            *(drawer.seed.eq(self.seed), drawer.generation.eq(self.argument)),
            *(unit.present.eq(units["census"].present) for unit in (ranker, units["class"])),
            ranker.count.eq(self.argument),
            self.events.updates.eq(learner.updated),
            self.events.regenerated.eq(drawer.memory.write),
            self.events.overflows.eq(learner.clamped | units["normaliser"].clamped),
        ]
        m.d.sync += ranker.disagreement.eq(self._is(Command.RANK_DISAGREEMENT))
        descriptors = self._is(Command.DESCRIBE, Command.STORE_DESCRIPTORS)
        ensemble = self._is(Command.ENSEMBLE)
        for unit in (units["eraser"], units["normaliser"]):
            for end, port in (("start", unit.first), ("stop", unit.stop)):
                own, mean, sums = (getattr(span, end) for span in accumulator_rows(self._config).values())
                m.d.sync += port.eq(Mux(descriptors, sums, Mux(ensemble, mean, own)))
        if "features" in units:
            wiring.connect(m, wiring.flipped(self.features), units["features"].items)
            m.d.comb += units["features"].selected.eq(1)
        if "threshold" in units:
            surveyor = units["threshold"]
            wiring.connect(m, wiring.flipped(self.result), surveyor.results)
            m.d.comb += [surveyor.windows.eq(self._windows), surveyor.outliers.eq(self.argument)]

    def _share_workspace(self, m: Module, units: dict[str, Any]) -> None:
        calibrator, layout = units["calibration"], request_layout(self._config)
        host = Signal(layout)
        lookup = Signal(layout)
        sweepers = [unit for unit in units.values() if isinstance(unit, Unit)]
        requests = [(~self.busy, host), (calibrator.busy, lookup), *((u.busy, u.request) for u in sweepers)]
        m.submodules.workspace = workspace = Workspace(self._config, requests)
        m.d.comb += [lookup.dim.eq(calibrator.memory.row), calibrator.selected.eq(workspace.selected)]
        for unit in sweepers:
            m.d.comb += [unit.data.eq(workspace.data), unit.selected.eq(workspace.selected)]
        m.d.sync += workspace.everything.eq(self.busy & ~(self.selected & self._is(*_SELECTIVE)))

        sizes = units["averager"].sizes
        m.d.comb += [
            *(host.row.eq(self.row), host.dim.eq(self.column), host.write_dim.eq(self.column)),
            *(
                host.value.eq(self.word),
                host.write.eq(self.poke.accumulators),
                host.mark.eq(self.poke.selection),
            ),
            *(self.peeked.accumulators.eq(workspace.data), self.peeked.selection.eq(workspace.selected)),
        ]
        for domain, size in enumerate(sizes):
            with m.If(self.column == domain):
                m.d.comb += self.peeked.sizes.eq(size)
                with m.If(self.poke.sizes):
                    m.d.sync += size.eq(self.word)
