import subprocess
import sys

import pytest

from tests.store.samples import forest_model, linear_model

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,negative_data_rejection"
)


@pytest.mark.parametrize("make", [forest_model, linear_model])
def test_schemathesis_finds_no_server_error_and_no_undocumented_reply(make, serving, tmp_path):
    with serving(make()) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--checks", CHECKS, "--seed", "0", "--max-examples", "40"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 4" in result.stdout
