"""The embedded card sample, and the full data's download."""

import functools
import hashlib
import http.server
import threading

import pytest

from gan_fraud import datasets, load_creditcard


def test_the_embedded_sample():
    X, y = load_creditcard()
    assert X.shape == (20_492, 30) and y.sum() == 492 and datasets.is_sample(X)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file on a loopback server, standing in for the full data."""
    file = tmp_path / "served.csv"
    file.write_text("Time,Amount,Class\n0,1.5,0\n1,2.5,1\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(datasets, "CARD_URL", f"http://127.0.0.1:{server.server_port}/served.csv")
        monkeypatch.setattr(datasets, "CARD_SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
        monkeypatch.setenv("GAN_FRAUD_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("GAN_FRAUD_CARDS", raising=False)
        yield file
        server.shutdown()


def test_the_full_data_is_downloaded_once(served):
    assert load_creditcard(full=True)[1].tolist() == [0, 1]
    served.unlink()
    assert load_creditcard(full=True)[0].Amount.tolist() == [1.5, 2.5]


@pytest.mark.parametrize("spoil", [lambda file: file.unlink(), lambda file: file.write_text("Class\n1\n")])
def test_a_failed_download_says_how_to_supply_the_file(served, spoil):
    spoil(served)
    with pytest.raises(OSError, match="Kaggle.*GAN_FRAUD_CARDS"):
        load_creditcard(full=True)
    assert not list((served.parent / "cache").iterdir())
