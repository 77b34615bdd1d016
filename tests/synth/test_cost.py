from operator import attrgetter
from pathlib import Path

import pytest
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator

from hdsim.core.errors import InputError
from hdsim.export.presets import load_preset
from hdsim.model.config import Config
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.infer.datapath import Datapath
from hdsim.synth import estimate, synthesise
from hdsim.synth.devices import DEVICES

PRESETS = Path(__file__).parents[2] / "rtl" / "presets"


def small(encoder="ngram", **settings):
    sizes = {"channels": 2, "samples": 7, "classes": 3, "dim": 5}
    return Config.create(encoder=encoder, **sizes | settings)


@pytest.mark.parametrize(
    "config",
    [
        small(head="weighted", domains=2),
        small("rbf", protect="secded"),
        small("taps"),
        small(
            "contrast", channels=7, front_end={"units": [[0, 1, 2, 4, 5, 6]]}, encoder_options={"stride": 2}
        ),
    ],
)
def test_accesses_are_those_of_the_rams(config, monkeypatch):
    rams, elaborate = [], Memory.elaborate
    monkeypatch.setattr(
        Memory, "elaborate", lambda ram, platform: rams.append(ram) or elaborate(ram, platform)
    )
    hardware = Hardware.suited(config, lanes=3)
    datapath = Datapath(config, hardware)
    simulator, moved = Simulator(datapath), []
    # Queues are left out; the model's RAMs are padded to whole columns with bits that are never used.
    counted = [ram for ram in rams if ram.attrs or not ram.write_ports]
    stored = iter(layout.row_bits for layout in config.memories.values())
    widths = [
        next(stored) if list(ram.attrs) == ["no_rw_check"] else len(ram.read_ports[0].data) for ram in counted
    ]

    async def bench(ctx):
        for port in ("samples.valid", "classify", "elements.ready", "scores.ready", "features.ready"):
            if hasattr(datapath, port.split(".")[0]):
                ctx.set(attrgetter(port)(datapath), 1)
        while not ctx.get(datapath.result.valid):
            await ctx.tick()
            for ram, width in zip(counted, widths, strict=True):
                moved.extend(width for port in (*ram.read_ports, *ram.write_ports) if ctx.get(port.en))

    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert sum(moved) == sum(estimate(config, hardware).accesses.values())


@pytest.mark.parametrize(
    ("preset", "device", "microseconds"),
    [
        ("dsads-accord", "ecp5-45k", 50),
        ("dsads-accord-1bit", "ice40-up5k", 20_000),
        ("dsads-domino", "ecp5-85k", 1000),
        ("dsads-smore", "ecp5-85k", 1000),
    ],
)
def test_presets_are_what_their_devices_get(preset, device, microseconds):
    config, hardware = load_preset(PRESETS / f"{preset}.toml")
    result = synthesise(config, device, learning=hardware.learning, tools=False)
    assert (result.stage, result.fits, result.fmax_mhz) == ("estimated", True, None)
    assert Hardware(**result.hardware) == hardware
    assert result.cost.cycles / DEVICES[device].target_mhz <= microseconds


@pytest.mark.parametrize(
    "given", [{"lanes": 7}, {"samples_per_beat": 5}, {"lanes": 6, "samples_per_beat": 2}]
)
def test_given_hardware_is_kept(given):
    assert given.items() <= synthesise(small(), tools=False, **given).hardware.items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lanes": 0}, "lanes must be a whole number"),
        ({"samples_per_beat": 0}, "samples_per_beat must be a whole number"),
        ({"lanes": 7, "samples_per_beat": 2}, "multiple of samples_per_beat"),
        ({"device": "virtex"}, "device must be one of"),
        ({"learning": "yes"}, "true or false"),
    ],
)
def test_bad_hardware_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        synthesise(small(), tools=False, **options)


def test_a_float_model_is_refused():
    with pytest.raises(InputError, match="float model"):
        synthesise(small(bits=None), tools=False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dim =", "# dim =", "must also set dim"),
        ("lanes =", "lane =", "did you mean 'lanes'"),
        ("= 6", "=", "TOML"),
    ],
)
def test_bad_presets_are_refused(tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text((PRESETS / "default.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_preset(tmp_path / "bad.toml")
