import subprocess
import sys

SCRIPT = """
from polyarm.learners.jit import compiled

print(compiled("float64(float64)")(lambda x: 2 * x)(21))
"""


def test_damaged_or_full_cache_costs_only_the_time_to_compile(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (script := tmp_path / "double.py").write_text(SCRIPT)

    def answer(limit="unlimited"):
        command = [
            "bash",
            "-c",
            f'trap "" XFSZ; ulimit -f {limit}; exec "$0" -B "$1"',
            sys.executable,
            script,
        ]
        return subprocess.check_output(command, text=True)

    assert answer(limit=0) == answer() == "42.0\n"
    kept = list((tmp_path / "cache").rglob("*.nb?"))
    for file in kept:
        file.write_bytes(file.read_bytes()[:40])
    assert len(kept) == 2 and answer() == "42.0\n"


def test_edit_to_a_called_function_in_another_file_is_not_hidden_by_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (script := tmp_path / "double.py").write_text(
        "from factor import times" + SCRIPT.replace("2 * x", "times(x)")
    )

    def answer(factor):
        source = f"from polyarm.learners.jit import step\ntimes = step(lambda x: {factor} * x)"
        (tmp_path / "factor.py").write_text(source)
        return subprocess.check_output([sys.executable, "-B", script], text=True)

    assert [answer(2), answer(3)] == ["42.0\n", "63.0\n"]
