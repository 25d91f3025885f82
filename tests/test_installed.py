"""riskbook as a user installs it, run away from the checkout. These tests take minutes."""

import os
import shutil
import subprocess
import sys

import pytest

from analysis.resources import DATA, ROOT

pytestmark = pytest.mark.installed
UV = [sys.executable, "-m", "uv"]


def run(*command, check=True, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(command, env=environment, check=check, text=True, **options)


@pytest.fixture(scope="module", params=["wheel", "git"])
def riskbook(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        run(*UV, "build", "--out-dir", folder, ROOT)
        source = next(folder.glob("*.whl"))
    else:
        source = f"git+{ROOT.as_uri()}"
    run(*UV, "venv", "--python", sys.executable, folder / "venv")
    pins = ["--constraint", ROOT / "constraints.txt"]
    run(*UV, "pip", "install", "--python", folder / "venv", *pins, source, cwd=folder)
    return folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "riskbook"


def test_report_and_predict(riskbook, tmp_path):
    shutil.copytree(DATA / "example", tmp_path, dirs_exist_ok=True)
    run(riskbook, "report", "study.yml", "--out", "report", cwd=tmp_path)
    assert "Which model should we use?" in (tmp_path / "report/index.html").read_text("utf-8")
    risks = run(
        riskbook, "predict", "report/model", "cohort.csv", cwd=tmp_path, capture_output=True
    )
    assert risks.stdout.partition("\n")[0].endswith(",risk")


def test_a_type_checker_sees_the_real_signatures(riskbook, tmp_path):
    # From outside the checkout, so only if py.typed and __init__.pyi were installed.
    code = "import analysis; reveal_type(analysis.evaluate); analysis.evaluate()"
    command = [sys.executable, "-m", "mypy", "--python-executable", riskbook.with_name("python")]
    seen = run(*command, "-c", code, cwd=tmp_path, capture_output=True, check=False).stdout
    assert 'Revealed type is "def (y: ' in seen
    assert 'Missing positional arguments "y", "risks"' in seen


def test_build(riskbook, tmp_path):
    run(riskbook, "build", "--quick", cwd=tmp_path)
    built = {page.stem for page in (tmp_path / "_build" / "html").glob("*.html")}
    assert {chapter.stem for chapter in (ROOT / "book").glob("*.md")} <= built
    notebook = shutil.copy(tmp_path / "_build/html/notebooks/competing-risks.ipynb", tmp_path)
    run(riskbook.with_name("jupyter-execute"), notebook, cwd=tmp_path)
