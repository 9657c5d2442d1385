"""Sampling, linear and with particles, in threads, in processes and on a loopback cluster."""

import contextlib
import functools
import os
import socket
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import numpy as np
import pytest

from accgui.errors import AccguiError, CancelledError, InputError
from accgui.machine.spec import load_machine
from accgui.twin.lattice import Lattice
from accgui.twin.surrogate import executors, tracking
from accgui.twin.surrogate.library import locate
from accgui.twin.surrogate.model import Surrogate
from accgui.twin.surrogate.options import Source
from accgui.twin.surrogate.sampling import sample_machine
from accgui.twin.surrogate.sources import gather


def doublet_sizes_mm(k1, k2):
    """By 2×2 transfer matrices, with no Cheetah."""

    def element(length, k=0.0):
        root = np.sqrt(complex(k))
        cosine, sine = np.cos(root * length).real, (length * np.sinc(root * length / np.pi)).real
        return np.array([[cosine, sine], [-k * sine, cosine]])

    def size(sign):
        line = [(0.3,), (0.3, sign * k2), (0.6,), (0.3, sign * k1), (2.1,)]
        m11, m12 = np.linalg.multi_dot([element(*each) for each in line])[0]
        return 1e3 * np.sqrt(1e-6 * (0.3 * m11**2 + m12**2 / 0.3))

    return size(1), size(-1)


def exact(samples):
    return np.array([doublet_sizes_mm(*setting) for setting in samples.x])


@pytest.fixture
def tracked():
    machine = load_machine("doublet")
    lattice = machine.model.model_copy(update={"particles": 5000})
    return machine.model_copy(update={"model": lattice})


@contextlib.contextmanager
def threads():
    with ThreadPoolExecutor(2) as pool:
        yield pool, 2


def spy_on_tracking(monkeypatch, fails=lambda q1: False):
    calls, real = [], tracking.track

    def track(spec, lattice_file, settings):
        calls.append(settings)
        if np.any(fails(settings["Q1"])):
            raise FloatingPointError("the solver diverged")
        return real(spec, lattice_file, settings)

    monkeypatch.setattr(tracking, "track", track)
    return calls


def test_linear_samples_are_vectorised_and_match_transfer_matrices(monkeypatch):
    calls = spy_on_tracking(monkeypatch)
    samples = sample_machine(load_machine("doublet"), 256)
    assert len(calls) == 1
    assert samples.y == pytest.approx(exact(samples), rel=1e-5)
    assert (samples.x.min(), samples.x.max()) == (-15, 15)


@pytest.mark.parametrize("open_executor", [None, threads])
def test_a_failed_sample_does_not_lose_the_rest(monkeypatch, open_executor):
    spy_on_tracking(monkeypatch, lambda q1: q1 > 12)
    samples = sample_machine(load_machine("doublet"), 32, open_executor=open_executor)
    failed = samples.x[:, 0] > 12
    assert np.isnan(samples.y[failed]).all()
    assert samples.y[~failed] == pytest.approx(exact(samples)[~failed], rel=1e-5)
    assert f"{failed.sum()} samples failed: FloatingPointError" in samples.notes[0]


def test_sampling_gives_up_when_nothing_can_be_tracked(monkeypatch, tracked):
    calls = spy_on_tracking(monkeypatch, lambda q1: True)
    with pytest.raises(AccguiError, match=r"no sample could be tracked.*diverged"):
        sample_machine(tracked, 1000, open_executor=threads)
    assert len(calls) < 30


def test_cancelled_sampling_resumes_even_after_a_torn_write(monkeypatch, tracked, home):
    def cancel_halfway(share, step):
        if share >= 0.5:
            raise CancelledError("cancelled")

    with pytest.raises(CancelledError):
        sample_machine(tracked, 20, open_executor=threads, progress=cancel_halfway)
    (journal,) = (home / "samples").iterdir()
    journal.write_bytes(journal.read_bytes()[:-9])
    calls = spy_on_tracking(monkeypatch)
    samples = sample_machine(tracked, 24, open_executor=threads)
    assert len(calls) == 24 - 9
    assert samples.y == pytest.approx(exact(samples), rel=0.04)
    sample_machine(tracked, 3, seed=1, open_executor=threads)
    assert len(calls) == 24 - 9 + 3


def test_a_task_that_kills_its_process_fails_alone():
    tasks = {number: functools.partial(pow, number, 2) for number in range(6)}
    tasks[2] = functools.partial(os._exit, 1)
    two_processes = functools.partial(executors.local_processes, 2)
    outcomes = dict(filter(None, executors.run_tasks(tasks, two_processes)))
    assert isinstance(outcomes.pop(2), BrokenExecutor)
    assert outcomes == {0: 0, 1: 1, 3: 9, 4: 16, 5: 25}


def test_particles_are_tracked_in_local_processes_by_default(monkeypatch, tracked):
    calls_here = spy_on_tracking(monkeypatch)
    samples = gather(Source(machine=tracked, samples=4, workers=1))
    assert not calls_here
    assert samples.y == pytest.approx(exact(samples), rel=0.04)


def test_a_dask_cluster_samples_by_its_address(tracked):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        samples = gather(Source(machine=tracked, samples=12, cluster=cluster.scheduler_address))
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 12
    assert samples.y == pytest.approx(exact(samples), rel=0.04)


def test_an_address_without_a_scheduler_is_named(monkeypatch, tracked):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "_CONNECT_S", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match=f"{address}: no Dask scheduler"):
            gather(Source(machine=tracked, samples=5, cluster=address))


def test_a_worker_without_the_lattice_file_uses_the_copy_that_it_is_sent(tmp_path):
    spec = load_machine("doublet").model
    elsewhere = spec.model_copy(update={"lattice": tmp_path / "absent.json"}).model_dump_json()
    sizes = tracking.track(elsewhere, spec.lattice.read_bytes(), {"Q1": -5.0, "Q2": 11.5})
    assert sizes == pytest.approx(doublet_sizes_mm(-5, 11.5), rel=1e-5)


def test_in_the_demo_space_charge_widens_the_beam_and_the_collimator_scrapes_it():
    spec = load_machine("spacecharge").model
    uncharged = spec.model_copy(update={"beam": spec.beam | {"total_charge": 1e-20}})
    drifted_mm = np.hypot(0.8, 0.1 * 2.2)
    assert Lattice(uncharged).evaluate({})["size_x"] == pytest.approx(drifted_mm, rel=0.02)
    readings = Lattice(spec).evaluate({"Q1": [0, 25]})
    assert readings["size_x"][0] > 1.5 * drifted_mm
    assert readings["transmission"][0] > 99 > 80 > readings["transmission"][1]


@pytest.mark.parametrize(
    ("name", "count"), [("doublet", 200), ("matching", 200), ("spacecharge", 3)]
)
def test_a_shipped_model_fits_its_machine_and_no_other(name, count):
    machine, model = load_machine(name), Surrogate.load(locate(name))
    assert model.describes(machine)
    assert not model.describes(load_machine("matching" if name == "doublet" else "doublet"))
    samples = sample_machine(machine, count, seed=77, open_executor=threads if count < 9 else None)
    assert np.median(np.abs(model.predict(samples.x).mean / samples.y - 1)) < 0.01
