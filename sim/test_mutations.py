"""The whole-core scenarios must notice each of these faults in the RTL's source."""

import core_bench
import decision_bench
import pytest
import training_bench
from core_designs import DECIDING, INFERENCE, LEARNING
from mutants import SOURCE, mutated

from hdsim.cosim.driver import simulated_core
from hdsim.cosim.transport import CoreError
from hdsim.rtl.top import core_verilog

DESIGNS = INFERENCE | LEARNING | DECIDING
# For each design, the file, what it says and what the mutant says.
MUTATIONS = {
    "ngram-1bit-parity": {
        "protection: parity misses the check bit": (
            "lib/protection.py",
            '"odd", stored.xor()',
            '"odd", stored[:width].xor()',
        ),
        "protection: a bad encoder row is used": (
            "infer/datapath.py",
            "rows.erased.any()",
            "rows.erased.any() & 0",
        ),
        "protection: a bad calibration is used": (
            "infer/scale.py",
            "self.erased | store.erased.any()",
            "self.erased",
        ),
        "saturation: an erased element counts": ("infer/scale.py", "overflowed & ~self.erased", "overflowed"),
        "off by one: padding joins an n-gram": (
            "encoders/window.py",
            "span.stop - lane",
            "span.stop + 1 - lane",
        ),
        "handshake: a queue overflows": ("lib/sweep.py", "pending & credits.any()", "pending"),
        "handshake: a refusal is answered OKAY": ("bus/axi.py", "refused, SLVERR, 0", "refused, 0, 0"),
        "timing: raw values come late": (
            "encoder.py",
            "self.hardware).latency, raw",
            "self.hardware).latency + 1, raw",
        ),
        "timing: a RAM is taken for faster": ("lib/ram.py", "port.data, stage + 1", "port.data, stage"),
        "reset: delayed control has none": (
            "lib/pipeline.py",
            "operand.bits, reset=operand.reset",
            "operand.bits",
        ),
        "off by one: a sum keeps its past": (
            "lib/operators.py",
            "Mux(first, 0, total)",
            "Mux(first, total[0], total)",
        ),
        "sign: saturation ignores it": (
            "lib/arithmetic.py",
            "replicate(bits - 1), negative)",
            "replicate(bits - 1), 0)",
        ),
        "sign: a code's value is 2q": ("lib/memory.py", "Cat(1, codes[number])", "Cat(0, codes[number])"),
        "sign: scores are not extended": (
            "bus/results.py",
            '"word": signed(self._bits)',
            '"word": self._bits',
        ),
        "off by one: level compare": ("encoders/ngram.py", "bits) < switch", "bits) <= switch"),
        "off by one: a row past the end": ("bus/control.py", "self.row < r.rows", "self.row <= r.rows"),
        "off by one: a plain score": ("heads/plain.py", "return dot", "return dot | 1"),
        "tie order: classes": ("head.py", "score > best", "score >= best"),
        "handshake: results ignore tready": ("bus/results.py", "o.ready.eq(self.tready)", "o.ready.eq(1)"),
        "handshake: samples ignore tvalid": (
            "bus/framing.py",
            "full.eq(self.tvalid)",
            "full.eq(self.tvalid | ~last & full)",
        ),
        "handshake: a long frame's tail stays": (
            "bus/framing.py",
            "discarding.eq(~last)",
            "discarding.eq(0)",
        ),
        "handshake: no abort": ("top.py", "path.abort.eq(framer.abort)", "path.abort.eq(0)"),
        "handshake: writes while busy": (
            "bus/control.py",
            "bad_command | illegal | busy",
            "bad_command | illegal",
        ),
    },
    "rbf-16bit-secded": {
        "protection: two flips pass": (
            "lib/protection.py",
            "(odd | syndrome.any()) & ~single",
            "odd & ~single",
        ),
        "protection: a flip is not repaired": ("lib/protection.py", "data ^ flips", "data"),
        "rounding: angles": (
            "encoders/rbf.py",
            "GAIN_SHIFT, design.element_rounding",
            'GAIN_SHIFT, "nearest"',
        ),
        "sign: the square of the lowest sample": (
            "encoders/rbf.py",
            "[bits - 1 : 2 * bits]",
            "[bits - 1 : 2 * bits - 1]",
        ),
        "off by one: a partial n-gram counts": (
            "encoders/rbf.py",
            "range(n - 1, design.samples)",
            "range(n - 2, design.samples)",
        ),
        "width: sums lose a bit": (
            "head.py",
            "bits=design.scoring.sum_bits,",
            "bits=design.scoring.sum_bits - 1,",
        ),
    },
    "rbf-even-narrow-scores": {
        "saturation: a sum forgets its clamp": (
            "infer/accumulators.py",
            "overflowed | ring[width]",
            "overflowed",
        ),
        "rounding: halves go to odd": (
            "lib/arithmetic.py",
            "beyond_half | whole[0]",
            "beyond_half | ~whole[0]",
        ),
    },
    "taps-smore": {
        "off by one: a short word keeps its slot": (
            "encoders/buffer.py",
            "Mux(self.last, 1, slot.rotate_left(1))",
            "slot.rotate_left(1)",
        ),
        "sign: a gate of 0 flips": ("encoders/taps.py", "~q[-1] & q.any()", "~q[-1]"),
        "off by one: a negated pair": ("encoders/taps.py", "(inverted - pattern.foot)", "(0 - pattern.foot)"),
        "off by one: a position past the end": (
            "encoders/taps.py",
            "samples - longest,",
            "samples + 1 - longest,",
        ),
        "order: a table is read backwards": (
            "lib/operators.py",
            "enumerate(table)",
            "enumerate(table[::-1])",
        ),
        "off by one: the narrowest ramp": (
            "encoders/pattern.py",
            "steepness > 2, steepness - 1, 1",
            "steepness > 2, steepness - 1, 2",
        ),
        "off by one: an offset of 0": ("encoders/pattern.py", "offsets[0] | (offsets[0] == 0)", "offsets[0]"),
        "sign: a weight is signed": ("heads/weighted.py", "weights[tick.step])", "-weights[tick.step])"),
        "order: drained sums stay": ("infer/accumulators.py", "Const(0, slot)]", "rings[0]]"),
        "rounding: halves go down": (
            "lib/arithmetic.py",
            "shift_right(shift - 1) + 1",
            "shift_right(shift - 1) + 0",
        ),
    },
    "contrast-triples": {
        "sign: gravity is added to a motion": ("infer/front_end.py", "Mux(adding, mean, -mean)", "mean"),
        "off by one: padding joins a mean": (
            "infer/front_end.py",
            "range(design.samples))",
            "range(design.samples + 1))",
        ),
        "sign: a short side shortens a length": ("infer/front_end.py", "Mux(gain[-1], 0, gain[:-1])", "gain"),
        "timing: a channel is lost": (
            "infer/front_end.py",
            'passed["valid"] & passes',
            'passed["valid"] & passes & passed["last"]',
        ),
        "sign: a ratio keeps that of p": ("encoders/taps.py", " | (ratio & p[-1])", ""),
        "off by one: a ratio's carry": (
            "encoders/taps.py",
            '"carry", ratio & ~q[-1]',
            '"carry", ratio & q[-1]',
        ),
        "off by one: a last stride is skipped": ("encoders/taps.py", "positions + stride - 1", "positions"),
        "selection: every tap has phase 0": (
            "encoders/taps.py",
            "word_select(phase, bits)",
            "word_select(0, bits)",
        ),
        "selection: q is never a level of its own": ("encoders/pattern.py", "p_level | q_level", "p_level"),
    },
    "ngram-narrow": {
        "off by one: a loop ends early": ("lib/procedure.py", "counter == stop - 1", "counter >= stop - 2"),
        "rounding: updates": ("learn/learner.py", "config.update_rounding", '"nearest"'),
        "sign: the rival gains": ("learn/learner.py", "Mux(side, -loss, gain)", "Mux(side, loss, gain)"),
        "sign: negative cosines": (
            "learn/learner.py",
            "Mux(dot < 0, _ONE + size,",
            "Mux(dot < 0, _ONE - size,",
        ),
        "tie order: rivals": ("learn/learner.py", "distance < least", "distance <= least"),
        "tie order: dimensions": ("learn/selection.py", "equal & ties.any()", "equal & (ties > 1)"),
        "off by one: the rotation wraps": (
            "encoders/ngram.py",
            "design.dim - 1, column - 1",
            "design.dim, column - 1",
        ),
        "off by one: a label too many": (
            "bus/framing.py",
            "label < config.classes",
            "label <= config.classes",
        ),
    },
    "contrast-accord": {
        "order: a deployed model is not locked": ("bus/provenance.py", "is_locked.eq(1)", "is_locked.eq(0)"),
        "selection: every row is drawn": (
            "learn/drawing.py",
            "p.when(self.selected)",
            "p.when(self.selected | 1)",
        ),
        "order: a pass keeps the last one's models": (
            "learn/training.py",
            "Command.REGENERATE, Command.REGRESS, Command.DESCRIBE",
            "Command.REGENERATE, Command.DESCRIBE",
        ),
        "rounding: centres": ("learn/calibration.py", "entry.total + half", "entry.total"),
        "rounding: the mean floors": ("learn/ensemble.py", "-divider.quotient,", "~divider.quotient,"),
        "sign: distances keep it": ("learn/calibration.py", "deviating & (difference < 0)", "0"),
        "sign: the goal of other classes": ("learn/regression.py", "goal, -goal", "goal, goal"),
        "off by one: the generator's tweak": ("lib/generator.py", "group + 1", "group"),
        "off by one: a pipeline drains early": (
            "learn/learner.py",
            "drain=pipe.stage(square))",
            "drain=pipe.stage(square) - 2)",
        ),
        "selection: erasing ignores it": (
            "learn/workspace.py",
            "reading & self.selected",
            "reading & (self.selected | 1)",
        ),
    },
    "rbf-smore": {
        "saturation: a step is not clamped": ("learn/regression.py", "wanted < -STEP_LIMIT", "0"),
        "off by one: the threshold's rank": (
            "learn/threshold.py",
            "windows - self.outliers",
            "windows - self.outliers + 1",
        ),
        "off by one: the OOD test": ("heads/weights.py", "similarity >= threshold", "similarity > threshold"),
        "sign: descriptors of signed elements": ("learn/descriptor.py", "~element[-1]", "element[-1]"),
        "off by one: a descriptor's row": (
            "learn/descriptor.py",
            "self.config, number)",
            "self.config, number) - 1",
        ),
        "selection: absent rows are deployed": (
            "learn/ensemble.py",
            "Mux(self.present[number], number, stand_in)",
            "number",
        ),
        "selection: absent rows are ranked": ("learn/ranking.py", "members + present", "members + 1"),
        "order: a calibration is cut short": (
            "bus/ordering.py",
            "Command.DEVIATE) & complete",
            "Command.DEVIATE)",
        ),
    },
    "deciding-parity": {
        "sensors: a swing at the limit is not flat": ("infer/sensors.py", "swing <= flat", "swing < flat"),
        "sensors: padding counts": (
            "infer/sensors.py",
            "each if i < filled else",
            "each if i <= filled else",
        ),
        "sensors: rest has no upper end": ("infer/sensors.py", "(low > rest_high)", "(low > rest_high + 1)"),
        "sensors: a frozen window may rest": (
            "infer/sensors.py",
            "signs.stirred | ~signs.moving",
            "signs.stirred",
        ),
        "decision: evidence at the floor is declined": (
            "infer/decision.py",
            "evidence < policy",
            "evidence <= policy",
        ),
        "decision: the margin has no cap": ("infer/decision.py", "Mux(lead < cap, lead, cap)", "lead"),
        "decision: a level loses its sign": ("infer/decision.py", "-divider.quotient,", "divider.quotient,"),
        "decision: the last of tied totals leads": (
            "infer/decision.py",
            "new.total > leader",
            "new.total >= leader",
        ),
        "decision: a path stays at the price": ("infer/decision.py", "behind < price", "behind <= price"),
        "decision: a reset does not restart": ("infer/decision.py", "unused | self.restart", "self.restart"),
        "decision: a bad word is used": ("lib/memory.py", "(~self.erased[word])", "(self.erased[word] | 1)"),
    },
}
CASES = [
    pytest.param(design, *mutation, id=name)
    for design, mutations in MUTATIONS.items()
    for name, mutation in mutations.items()
]


def run_scenarios(design, verilog=None, file=""):
    """A fault in a block that trains is left to that block's own bench."""
    blocks = [
        block for block in training_bench.BLOCKS if file.endswith(f"/{block}.py")
    ] or training_bench.BLOCKS
    with simulated_core(*DESIGNS[design], "native", optimisation="-O0", verilog=verilog) as core:
        if design in LEARNING:
            training_bench.run_all(core, blocks)
        elif design in DECIDING:
            decision_bench.run_all(core)
        else:
            core_bench.run_all(core)


def test_every_mutation_still_applies():
    stale = [case.id for case in CASES if (SOURCE / case.values[1]).read_text().count(case.values[2]) != 1]
    assert not stale


def test_every_file_that_describes_hardware_has_a_mutation():
    """`emit/` only writes Verilog, and the files without Amaranth only hold sizes and addresses."""
    files = {path.relative_to(SOURCE).as_posix(): path.read_text() for path in SOURCE.rglob("*.py")}
    hardware = {
        file for file, text in files.items() if "from amaranth" in text and not file.startswith("emit/")
    }
    assert hardware == {case.values[1] for case in CASES}


@pytest.mark.verify
@pytest.mark.parametrize("design", MUTATIONS)
def test_the_original_passes(require, design):
    require("native")
    run_scenarios(design)


@pytest.mark.verify
@pytest.mark.parametrize(("design", "file", "old", "new"), CASES)
def test_the_mutant_is_caught(require, tmp_path, design, file, old, new):
    require("native")
    with mutated(tmp_path, file, old, new) as load:
        verilog = load("top").core_verilog(*DESIGNS[design])
    with pytest.raises((AssertionError, CoreError)):
        run_scenarios(design, verilog, file)


# The RAM modules read a row's old value as it is written. Synthesis is told that any will do.
READ = "read_data <= rows[read_address];"
COLLIDING_READ = f"""{READ}
    if (read_enable && |write_enable && write_address == read_address) read_data <= ~rows[read_address];"""


@pytest.mark.verify
@pytest.mark.parametrize("design", [*LEARNING, "one-beat", "deciding-parity"])
def test_no_result_depends_on_a_row_read_as_it_is_written(require, design):
    require("native")
    modules = core_verilog(*DESIGNS[design]).split("endmodule")
    colliding = [text.replace(READ, COLLIDING_READ) if "no_rw_check" in text else text for text in modules]
    assert colliding != modules
    run_scenarios(design, "endmodule".join(colliding))
