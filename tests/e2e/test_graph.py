"""Pictures of control flow."""

from xml.etree import ElementTree

from harness import ROOT, spirula, tool, write_source

NAMED = r"""target triple = "spir64"
define spir_kernel void @"a\22];<b>&amp;\5CN"() {
  ret void
}"""


def test_constructs_are_nested_boxes():
    source = write_source(
        "kernel void k(global int *p) { while (p[0]--) { if (p[1]) p[p[2]] = 1; } }", ".cl"
    )
    graph = spirula("graph", source, "--target", "vulkan", "-O0").stdout
    loop, selection = graph.index("label=loop"), graph.index("label=selection")
    assert loop < selection and "}" not in graph[loop:selection]
    assert 'label="true"' in graph and "constraint=false" in graph


def test_a_name_stays_a_name_in_svg():
    tool("dot")
    picture = ElementTree.fromstring(spirula("graph", "-", "--format", "svg", stdin=NAMED).stdout)
    assert 'a"];<b>&amp;\\N' in picture.itertext()


def test_an_unknown_function_is_an_error():
    done = spirula("graph", ROOT / "examples/fft.mlir", "--function", "none", status=1)
    assert "no function named 'none'" in done.stderr


def test_the_output_name_chooses_the_format(tmp_path):
    tool("dot")
    spirula("graph", "-", "-o", tmp_path / "k.png", stdin=NAMED)
    assert (tmp_path / "k.png").read_bytes().startswith(b"\x89PNG")
