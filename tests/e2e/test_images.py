"""Images and samplers on Vulkan, against the OpenCL driver's own compiler."""

import functools
import itertools

import numpy as np
import pytest
from harness import ROOT, compile_text, require_driver, spirula, write_source
from opencl_from_source import ADDRESSING, FILTERS, Image, Program, Sampler
from validation_layer import enable_validation

# As numpy has them. No extent is a power of two, so that a scaled coordinate is inexact.
SHAPES = {"1d": (7,), "1d_array": (3, 7), "2d": (5, 7), "2d_array": (3, 5, 7), "3d": (3, 5, 7)}
SAMPLERS = [
    Sampler(is_normalized, addressing, mode)
    for is_normalized, addressing, mode in itertools.product((False, True), ADDRESSING, FILTERS)
    if is_normalized or "repeat" not in addressing
]
# The suffix of the function that reads it, its type and its channels. Without alpha, the border is
# opaque.
FORMATS = [("f", "f4", 4), ("f", "u1", 1), ("i", "i2", 4), ("ui", "u1", 2)]
POINTS = 256


@pytest.fixture(autouse=True)
def validated(monkeypatch):
    enable_validation(monkeypatch)


@functools.cache
def reference(source):
    require_driver("opencl")
    return Program(source)


def random_texels(shape, dtype):
    random = np.random.default_rng(1)
    if dtype[0] == "f":
        return random.random(shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def shape_of(kind):
    return SHAPES[kind.removesuffix("_buffer")]


def lanes(kind):
    """Picks the coordinates that the image takes from a vector of four."""
    return {1: ".x", 2: ".xy", 3: ""}[len(shape_of(kind))]


def literal(sampler):
    words = f"NORMALIZED_COORDS_{sampler.is_normalized} ADDRESS_{sampler.addressing} FILTER_"
    words = (words + sampler.filter).upper().replace("-", "_")
    return " | ".join(f"CLK_{word}" for word in words.split())


def is_defined(sampler, suffix, has_integer_coordinates):
    """Whether OpenCL says what such a read gives."""
    if has_integer_coordinates and sampler.is_normalized:
        return False
    return sampler.filter == "nearest" or (suffix == "f" and not has_integer_coordinates)


READS = [
    (image, sampler, has_integer_coordinates)
    for image, (suffix, _, _) in enumerate(FORMATS)
    for sampler in SAMPLERS
    for has_integer_coordinates in (False, True)
    if is_defined(sampler, suffix, has_integer_coordinates)
]


def reading_kernel(kind, reads, sampler_names, parameters):
    images = "".join(f"image{kind}_t image{index}, " for index in range(len(FORMATS)))
    lines = []
    for index, (image, sampler, has_integer_coordinates) in enumerate(reads):
        at = f"points[{SAMPLERS.index(sampler)} * {POINTS} + i]"
        at = f"convert_int4_rtn({at})" if has_integer_coordinates else at
        operands = f"image{image}, {sampler_names(sampler)}, {at}{lanes(kind)}"
        read = f"read_image{FORMATS[image][0]}({operands})"
        lines.append(f"out[{index} * {POINTS} + i] = convert_float4({read});")
    head = f"kernel void k(global float4* out, global const float4* points, {images}{parameters})"
    return head.replace(", )", ")") + "{\nint i = get_global_id(0);\n" + "\n".join(lines) + "}"


def points_for(kind, sampler):
    """In and far around the image, in quarters of a texel, and for the layers also at halves."""
    sizes = np.array(SHAPES[kind][::-1])
    axes = len(sizes) - kind.endswith("array")
    random = np.random.default_rng(2)
    at = random.integers(-6 * sizes, 10 * sizes, (POINTS, len(sizes))) / 4
    at[: POINTS // 2] = random.integers(-4, 4 * sizes + 5, (POINTS // 2, len(sizes))) / 4
    if sampler.addressing == "none":
        at[:, :axes] = np.clip(at[:, :axes], 0.5, sizes[:axes] - 0.75)
    if sampler.is_normalized:  # These cannot lie exactly on a texel's edge.
        at[:, :axes] = (at[:, :axes] + 0.125) / sizes[:axes]
    return np.pad(at, ((0, 0), (0, 4 - len(sizes)))).astype("f4")


@functools.cache
def sampling(kind):
    """The points, the images, and what each read must give."""
    points = np.stack([points_for(kind, sampler) for sampler in SAMPLERS])
    images = [random_texels((*SHAPES[kind], channels), dtype) for _, dtype, channels in FORMATS]
    # One small kernel, with a sampler as its argument, keeps the driver's compiler quick.
    reads = itertools.product(range(len(FORMATS)), SAMPLERS[:1], (False, True))
    program = reference(reading_kernel(kind, reads, lambda _: "s", "sampler_t s"))
    given = [Image(x, kind, f[0] == "f" and f[1] != "f4") for x, f in zip(images, FORMATS)]
    out = np.zeros((len(FORMATS), 2, POINTS, 4), "f4")
    results = {
        sampler: program.run("k", out, at, *given, sampler, size=(POINTS,))[0]
        for sampler, at in zip(SAMPLERS, points)
    }
    # OpenCL says that a missing alpha reads as 1. PoCL 7 gives 0 at the border, and for integers.
    for result in results.values():
        result[[channels < 4 for _, _, channels in FORMATS], ..., 3] = 1
    return points, images, [results[sampler][image, int(exact)] for image, sampler, exact in READS]


@pytest.mark.parametrize("as_arguments", [False, True], ids=["literals", "arguments"])
@pytest.mark.parametrize("kind", SHAPES)
def test_every_sampler_on_every_kind_of_image(kind, as_arguments):
    points, images, expected = sampling(kind)
    names = {sampler: f"s{index}" for index, sampler in enumerate(SAMPLERS)}
    if as_arguments:
        parameters = ", ".join(f"sampler_t {name}" for name in names.values())
        source = reading_kernel(kind, READS, names.get, parameters)
    else:
        source = "".join(f"const sampler_t {name} = {literal(s)};\n" for s, name in names.items())
        source += reading_kernel(kind, READS, names.get, "")
    out = np.zeros((len(READS), POINTS, 4), "f4")
    samplers = map(str, SAMPLERS) if as_arguments else []
    module = compile_text(source, "vulkan", suffix=".cl")
    actual = module.run(out, points, *images, *samplers, local=POINTS)[0]
    wrong = [
        f"{FORMATS[image]} {sampler}{' at integers' * exact}: {error}"
        for (image, sampler, exact), ours, theirs in zip(READS, actual, expected)
        # A device may filter with weights of eight bits.
        if (error := np.abs(ours - theirs).max()) > (0.01 if sampler.filter == "linear" else 1e-6)
        or np.isnan(error)
    ]
    assert not wrong, "\n".join(wrong)


# What each kind of texel becomes. Most results must be rounded or saturated.
CONVERSIONS = [
    ("f", "f2", "t * 1.5f - 0.25f"),
    ("f", "u1", "t * 1.7f - 0.21f"),
    ("f", "i2", "t * 1.7f"),
    ("i", "i4", "t / 3 - 7"),
    ("i", "i1", "t * 2"),
    ("ui", "u2", "t * 2"),
    ("ui", "u4", "~t"),
]


def converting_kernel(kind):
    parameters = ["global int* facts"]
    lines = ["int4 all = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);"]
    for n, (suffix, _, formula) in enumerate(CONVERSIONS):
        parameters += [f"read_only image{kind}_t in{n}", f"write_only image{kind}_t out{n}"]
        read = f"read_image{suffix}(in{n}, all{lanes(kind)})"
        lines += [f"write_image{suffix}(out{n}, all{lanes(kind)}, {formula.replace('t', read)});"]
    parameters += [f"read_write image{kind}_t both"]
    lines += [f"write_imagef(both, all{lanes(kind)}, read_imagef(both, all{lanes(kind)}).wzyx);"]
    queries = ["width", "channel_order", "channel_data_type"]
    queries += ["height"] * (kind[0] != "1") + ["depth"] * (kind == "3d")
    queries += ["array_size"] * kind.endswith("array")
    calls = [f"get_image_{query}({of})" for query in queries for of in ("in1", "out3", "both")]
    lines += [f"facts[{index}] = {call};" for index, call in enumerate(calls)]
    return f"kernel void k({', '.join(parameters)}) {{\n" + "\n".join(lines) + "}"


@pytest.mark.parametrize("kind", [*SHAPES, "1d_buffer"])
def test_every_kind_of_image_is_read_written_and_measured(kind):
    source, size = converting_kernel(kind), shape_of(kind)[::-1]
    images = []
    for suffix, dtype, _ in [*CONVERSIONS, ("f", "f4", "")]:
        texels = random_texels((*shape_of(kind), 4), dtype)
        is_normalized = suffix == "f" and dtype[0] != "f"
        images += [Image(x, kind, is_normalized) for x in (texels, np.zeros_like(texels))]
    images.pop()
    facts = np.zeros(16, "i4")
    expected = reference(source).run("k", facts, *images, size=size)
    module = compile_text(source, "vulkan", suffix=".cl")
    actual = module.run(facts, *(image.texels for image in images), groups=size)
    assert actual[0].tolist() == expected[0].tolist()
    for image, ours, theirs in zip(images, actual[1:], expected[1:]):
        # OpenCL lets a device round a half either way, and a normalised number nearly so.
        unit = 2e-3 if ours.dtype == np.float16 else int(image.is_normalized)
        assert ours.dtype == theirs.dtype and np.any(theirs)
        np.testing.assert_allclose(ours.astype("f8"), theirs.astype("f8"), rtol=0, atol=unit)


HELPERS = """
const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
__attribute__((noinline)) float at(image2d_t image, sampler_t s, int x) {
  return read_imagef(image, s, (int2)(x, 0)).x;
}
__attribute__((noinline)) void put(write_only image2d_t image, int x, float v) {
  write_imagef(image, (int2)(x, 0), (float4)v);
}
kernel void k(image2d_t a, image2d_t b, write_only image2d_t out) {
  int x = get_global_id(0);
  put(out, x, x & 1 ? at(a, edge, x) : x & 2 ? at(b, border, x) : at(b, edge, x));
}"""


def test_images_and_samplers_pass_through_functions(level):
    a, b = np.float32([[1, 2]]), np.float32([[30, 40]])
    module = compile_text(HELPERS, "vulkan", level, suffix=".cl")
    assert module.run(a, b, np.zeros((1, 5), "f4"), local=5)[2].tolist() == [[30, 2, 0, 2, 40]]


READERS = """
#define KEPT __attribute__((noinline))
const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
KEPT float clamped(image2d_t image, int x) { return read_imagef(image, edge, (int2)(x, 0)).x; }
KEPT int width(image2d_t image) { return get_image_width(image); }
KEPT int count(image2d_t image) { return read_imagei(image, (int2)0).x; }
KEPT void both(image2d_t a, image2d_t b, int x, global float *out) {
  *out = clamped(a, x) + 100 * read_imagef(b, border, (int2)(x, 0)).x + 10000 * width(a);
}
kernel void k(image2d_t a, image2d_t b, image2d_t whole, global float *out) {
  int x = get_global_id(0);
  both(x & 1 ? a : b, x & 2 ? a : b, x, out + x);
  out[x] += clamped(a, 0) * count(whole) * width(whole);
}"""


def test_functions_that_read_floats_keep_their_images(level):
    module = compile_text(READERS, "vulkan", level, suffix=".cl")
    text = module.disassemble()
    assert '"clamped"' in text and '"both"' in text
    assert '"width"' not in text and '"count"' not in text
    images = np.float32([[1, 2, 3]]), np.float32([[40, 50]]), np.int32([[7]])
    out = module.run(*images, np.zeros(4, "f4"), local=4)[3]
    assert out.tolist() == [24047, 35009, 20357, 30010]


def test_half_texels_are_read_and_written():
    source = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(image1d_t a, write_only image1d_t b) {
      write_imageh(b, 0, read_imageh(a, 1) * (half)2);
    }"""
    a, b = np.float16([[0] * 4, [1.5, -2, 0.25, 1000]]), np.zeros((1, 4), "f4")
    for options in ([], ["--without", "Float16"]):
        module = compile_text(source, "vulkan", *options, suffix=".cl")
        assert module.run(a, b)[1].tolist() == [[3, -4, 0.5, 2000]]


def test_the_validation_layer_would_notice():
    source = "kernel void k(write_only image1d_t a) { write_imagei(a, 0, 1); }"
    module = compile_text(source, "vulkan", suffix=".cl")
    done = spirula("run", module.path, "zeros:4x4xf32", "--unchecked", status=1)
    assert "Validation Error" in done.stdout + done.stderr


def test_the_tutorial_shows_what_its_example_draws(tmp_path):
    common = ["run", ROOT / "examples/picture.cl", "--global=256,192", "--local=8,8"]
    for name, entry, given in [
        ("tiles", "draw", []),
        ("swirl", "swirl", [ROOT / "docs/tiles.png", "sampler:unnormalized,linear", 3]),
    ]:
        drawn, shown = tmp_path / f"{name}.npy", tmp_path / f"{name}-shown.npy"
        spirula(*common, "--entry", entry, *given, "zeros:192x256x3xu8", "-o", f"out={drawn}")
        unchanged = write_source("kernel void k(global char* x) {}", ".cl")
        spirula("run", unchanged, ROOT / f"docs/{name}.png", "-o", f"0={shown}")
        np.testing.assert_allclose(np.load(drawn).astype(int), np.load(shown), atol=2)
