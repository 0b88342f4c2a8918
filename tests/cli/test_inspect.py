import json

from rich.cells import cell_len

from hornbeam.cli.app import run


def test_it_shows_the_layout_kinds_gaps_and_classes(tmp_path, capsys):
    path = tmp_path / "t.csv"
    path.write_bytes("Étude\n\npoids;variété\n1,5;a\n;b\n2,5;b\n3;\n".encode("cp1252"))
    assert run(["inspect", str(path), "--target", "VARIÉTÉ", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    layout = [shown[key] for key in ("encoding", "separator", "header", "decimal_marks", "rows")]
    assert layout == ["cp1252", ";", [3], [","], 4]
    assert [(c["kind"], c["missing"]) for c in shown["columns"]] == [("number", 1), ("category", 1)]
    assert shown["target"]["classes"] == [{"label": "a", "rows": 1}, {"label": "b", "rows": 2}]
    assert shown["target"]["unlabelled"] == 1


def test_it_lists_every_fault_and_still_shows_the_table(tmp_path, capsys):
    path = tmp_path / "t.csv"
    path.write_text("a,b\n" + "".join(f"{n},{n}\n" for n in range(20)) + "1\nx,1\n")
    assert run(["inspect", str(path)]) == 1
    out, err = capsys.readouterr()
    assert "21 rows, 2 columns" in out
    assert "Line 22 has 1 cell" in err
    assert "Line 23, column 'a'" in err


def test_wide_names_align_and_escape_codes_stay_text(tmp_path, capsys):
    path = tmp_path / "t.csv"
    path.write_text("身長,\x1b[2J[bold]x,age\n1,2,3\n4,5,6\n", encoding="utf-8")
    assert run(["inspect", str(path)]) == 0
    out = capsys.readouterr().out
    starts = [
        cell_len(line.split(" number ")[0]) for line in out.splitlines() if " number " in line
    ]
    assert starts == [starts[0]] * 3
    assert r"\x1b[2J[bold]x" in out
