"""`spirula run` beyond buffers and numbers: pictures, samplers, addresses, variables and ranges."""

import json
import struct
import sys
import zlib

import numpy as np
import pytest
from harness import SPIRULA, compile_text, execute, require_driver, spirula, write_source
from validation_layer import enable_validation

COPY_IMAGE = """kernel void k(image2d_t from, sampler_t s, write_only image2d_t to) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, s, at - (int2)(1, 0)));
}"""
EDGE = "sampler:unnormalized,clamp-to-edge"
BYTES = "kernel void k(global char* x) {}"


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs OpenCL C in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run_source(source, *arguments, api="vulkan", status=0):
        require_driver(api)
        with monkeypatch.context() as patch:
            if api == "vulkan":
                enable_validation(patch)
            path = write_source(source, ".cl") if isinstance(source, str) else source
            return spirula("run", path, "--api", api, *arguments, status=status)

    return run_source


def png(width, depth, colour_type, rows, **chunks):
    header = struct.pack(">IIBBBBB", width, len(rows), depth, colour_type, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    file = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": data, "IEND": b""}.items():
        named = name.encode() + body
        file += struct.pack(">I", len(body)) + named + struct.pack(">I", zlib.crc32(named))
    return file


RGB = png(2, 8, 2, [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, 12]])


@pytest.mark.parametrize(
    "file, expected",
    [
        (RGB, np.uint8([[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]])),
        (png(2, 16, 0, [[1, 2, 3, 4]], gAMA=b"\0\0\x80\0"), np.uint16([[0x102, 0x304]])),
        (png(3, 1, 0, [[0b10100000]]), np.uint8([[255, 0, 255]])),
        (png(1, 8, 4, [[9, 8]]), np.uint8([[[9, 8]]])),
        (png(1, 8, 3, [[1]], PLTE=b"abcdef", tRNS=b"xy"), np.uint8([[[*b"defy"]]])),
    ],
    ids=["rgb", "deep-grey", "bits", "grey-alpha", "palette"],
)
def test_a_png_file_is_an_array_of_its_own_samples(file, expected, run, tmp_path):
    (tmp_path / "in.png").write_bytes(file)
    run(BYTES, "in.png", "-o", "0=first.npy", "-o", "0=out.png")
    run(BYTES, "out.png", "-o", "0=second.npy")
    for name in ("first.npy", "second.npy"):
        assert np.load(name).dtype == expected.dtype and np.array_equal(np.load(name), expected)


@pytest.mark.parametrize(
    "file, message",
    [
        (RGB[:50], "it ends too soon"),
        (RGB[:20] + b"?" + RGB[21:], "CRC error"),
        (png(900000, 8, 6, [b""] * 4000), "too short for a PNG file of 900000 by 4000"),
    ],
    ids=["short", "damaged", "huge"],
)
def test_a_bad_png_file_is_named(file, message, run, tmp_path):
    (tmp_path / "in.png").write_bytes(file)
    errors = run(BYTES, "in.png", status=1).stderr
    assert errors.startswith("in.png: error: ") and message in errors


def test_a_picture_is_filtered(api, run, tmp_path):
    (tmp_path / "in.png").write_bytes(RGB)
    arguments = ["in.png", EDGE, "zeros:2x3x4xf32", "--global", "3,2", "--repeat", "1"]
    run(COPY_IMAGE, *arguments, "-o", "to=out.png", "-o", "from=in.npy", api=api)
    run(BYTES, "out.png", "-o", "0=out.npy")
    opaque = np.pad(np.load("in.npy"), [(0, 0), (0, 0), (0, 1)], constant_values=255)
    assert np.array_equal(np.load("out.npy"), opaque[:, [0, 0, 1]]) and opaque[1, 0, 0] == 7


@pytest.mark.parametrize(
    "prefix, expected",
    [("", [0.2, 0.4, 1, 0.6]), ("bgra:", [1, 0.4, 0.2, 0.6]), ("srgba:", [0.0331, 0.1329, 1, 0.6])],
)
def test_a_prefix_names_the_order_of_the_channels(prefix, expected, run):
    np.save("in.npy", np.uint8([[[51, 102, 255, 153]]]))
    run(COPY_IMAGE, prefix + "in.npy", EDGE, "zeros:1x1x4xf32", "-o", "2=out.npy")
    np.testing.assert_allclose(np.load("out.npy")[0, 0], expected, atol=2e-3)


def test_bytes_are_integers_if_the_kernel_or_a_prefix_says_so(api, run):
    source = """uint first(image1d_t a) { return read_imageui(a, 0).x; }
    kernel void k(global uint* out, image1d_t a, image1d_t b, image1d_t c) {
      out[0] = first(a);
      out[1] = get_image_channel_data_type(b) == CLK_UNORM_INT8;
      out[2] = get_image_channel_data_type(c) == CLK_UNSIGNED_INT8 && get_image_width(c) == 1;
    }"""
    done = run(source, "0,0,0", "u8:200", "u8:1", "integer:u8:1", "-O0", api=api)
    assert done.stdout == "arg0 = 3xi32\n  200 1 1\n"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["zeros:4xf32", EDGE], "takes an array of height x width x channels, not 4xf32"),
        (["zeros:1x1x5xf32", EDGE], "1 to 4 channels, not 5"),
        (["zeros:1x1xf64", EDGE], "an image cannot hold f64"),
        (["zeros:1x1xi32", EDGE], "the kernel takes float texels, but the array holds i32"),
        (["bgra:zeros:1x1x4xf32", EDGE], "bgra and srgba are for"),
        (["zeros:1x99999xf32", EDGE], "the width of an image is 99999, but the device allows"),
        (["1", EDGE], "argument 0 (from): it is an image"),
        (["zeros:1x1xf32", "3"], "argument 1 (s): it is a sampler"),
        (["zeros:1x1xf32", "sampler:cubic"], "no setting 'cubic'"),
        (["zeros:1x1xf32", "sampler:clamp,repeat"], "'repeat' contradicts"),
        (["zeros:1x1xf32", "sampler:unnormalized,repeat"], "needs normalized coordinates"),
    ],
)
def test_images_and_samplers_are_checked(arguments, message, run):
    assert message in run(COPY_IMAGE, *arguments, "zeros:1x1xf32", status=1).stderr


def test_what_no_png_file_can_hold_is_refused_before_the_run(run):
    errors = run(BYTES, "zeros:2x2xi32", "-o", "0=x.png", "--device", "99", status=1).stderr
    assert "a PNG file takes u8, u16 or floats" in errors


def test_info_says_what_an_image_holds(api):
    source = "kernel void k(image3d_t a, write_only image1d_array_t b, image2d_t c) {\n"
    source += "write_imageui(b, (int2)0, convert_uint4(read_imagef(a, (int4)0))); }"
    module = compile_text(source, api, suffix=".cl")
    (kernel,) = json.loads(spirula("info", module.path, "--json").stdout)["entryPoints"]
    images = [each["image"] for each in kernel["arguments"] if "image" in each]
    assert [[image[key] for key in ("dim", "arrayed", "access", "texel")] for image in images] == [
        ["3D", False, "read", "float"],
        ["1D", True, "write", "unsigned" if api == "vulkan" else "integer"],
        ["2D", False, "read", "float" if api == "vulkan" else "any"],
    ]


POINTERS = """kernel void k(global int* a, global int* b, global int* c) {
  a[0] = (a == b) + 10 * (c == 0);
  b[1] = 7;
}"""


def test_a_pointer_may_be_null_or_the_same_as_another(api, run):
    assert run(POINTERS, "0,0", "same:0", "null", api=api).stdout == "arg0 = 2xi32\n  11 7\n"


def test_null_needs_a_module_with_addresses(run):
    module = compile_text(BYTES, "vulkan", suffix=".cl")
    assert "--pointers addresses" in run(module.path, "null", status=1).stderr
    assert "argument 1 is no earlier buffer" in run(POINTERS, "0", "same:1", "0", status=1).stderr


VIEWS = """typedef struct { int count; global int* data; } View;
kernel void k(View in, global View* out) {
  for (int i = 0; i < in.count; ++i) out[0].data[i] = in.data[i] + out[1].data[0];
}"""


@pytest.mark.parametrize(
    "api, options", [("opencl", []), ("vulkan", []), ("vulkan", ["--push-constants"])]
)
def test_addresses_go_into_structs_and_buffers(api, options, run):
    arguments = ["i32:2,0,0,0", "i32:40,0,0,0,0,0,0,0", "--unchecked", *options, "--output-dir=."]
    arguments += ["--address", "0+8=i32:1,2", "--address", "1+8=zeros:3xi32"]
    run(VIEWS, *arguments, "--address", "1+24=same:1", "-o", "1+8=out.npy", api=api)
    assert np.load("out.npy").tolist() == np.load("arg1+8.npy").tolist() == [41, 42, 0]


@pytest.mark.parametrize(
    "source, address, message",
    [
        (VIEWS, "1+9=i32:1", "it has 16 bytes, so no address fits at 9"),
        (VIEWS, "1=1,2", "needs an array with a type"),
        (VIEWS, "2=i32:1", "there is no argument 2"),
        ("kernel void k(global long* a, global long* b) {}", "0=i32:1", "the module follows none"),
    ],
    ids=["outside", "untyped", "argument", "logical"],
)
def test_addresses_are_checked(source, address, message, run):
    assert message in run(source, "i64:0,0", "i64:0,0", "--address", address, status=1).stderr


COUNTER = """global int totals[3] = {5, 6, 7};
kernel void k(global int* x) { x[0] = totals[1] += totals[0]; }"""


def test_a_variable_is_set_and_read_back(run):
    run(COUNTER, "0", "--variable", "totals=i32:100", "-o", "totals=t.npy", "--repeat", "2")
    assert np.load("t.npy").tolist() == [100, 106, 7]
    assert "no variable 'other'" in run(COUNTER, "0", "--variable=other=i32:1", status=1).stderr
    assert "has 12 bytes" in run(COUNTER, "0", "--variable=totals=i64:1,2", status=1).stderr


def test_printf_comes_before_the_results(api, run):
    source = r"""kernel void k(global int* x) {
      printf("%5.2f|%-4d|%#x|%v2hld|%s%%\n", 2.5f, -x[0], 255, (int2)(x[0], -1), "text");
    }"""
    assert run(source, "3", api=api).stdout.startswith(" 2.50|-3  |0xff|3,-1|text%\n")


def test_printing_too_much_is_a_warning(run):
    source = 'kernel void k() { printf("%d,%d;", 1, (int)get_local_id(0) / 64); }'
    done = run(source, "--groups", "1500", "--local", "64")
    assert "printed more than its buffer holds" in done.stderr
    assert done.stdout == "1,0;" * (((1 << 18) - 1) // 3)


RANGE = """kernel void k(global int* out) {
  global int* own = out + 13 * get_global_linear_id();
  for (int d = 0; d < 2; ++d, own += 6) {
    own[0] = get_global_id(d); own[1] = get_group_id(d); own[2] = get_local_size(d);
    own[3] = get_num_groups(d); own[4] = get_global_size(d); own[5] = get_global_offset(d);
  }
  *own = get_work_dim();
}"""


@pytest.mark.parametrize(
    "api, size", [("opencl", (8, 2)), ("vulkan", (8, 2)), ("vulkan", (7, 3)), ("vulkan", (3, 1))]
)
def test_a_range_has_an_offset_and_may_end_in_smaller_workgroups(api, size, run):
    local, offset = (4, 2), (100, 0)
    grid = [f"--global={size[0]},{size[1]}", "--local=4,2", "--offset=100"]
    run(RANGE, f"zeros:{size[1]}x{size[0]}x13xi32", *grid, "-o", "0=out.npy", api=api)

    def along(d, i):
        group = i // local[d]
        own_size = min(local[d], size[d] - group * local[d])
        return [offset[d] + i, group, own_size, -(-size[d] // local[d]), size[d], offset[d]]

    expected = [[[*along(0, x), *along(1, y), 2] for x in range(size[0])] for y in range(size[1])]
    assert np.load("out.npy").tolist() == expected


def test_a_range_that_a_shader_cannot_follow_is_refused(run):
    source = write_source("""gpu.module @m { gpu.func @k(%x: memref<?xindex>) kernel {
      %i = gpu.global_id x
      memref.store %i, %x[%i] : memref<?xindex>
      gpu.return
    } }""")
    assert "takes no global offset" in run(source, "0", "--offset", "1", status=1).stderr
    assert "only whole workgroups" in run(source, "0", "--global=3", "--local=2", status=1).stderr
    errors = run(RANGE, "0", "--global=2", "--offset=4294967295", status=1).stderr
    assert "past Vulkan's 32 bits" in errors


@pytest.mark.parametrize("size", [[], ["local:32768"]], ids=["default", "given"])
def test_workgroup_memory_that_the_launch_sizes_has_a_default(api, size, run):
    source = """target triple = "spir64"
    @shared = external addrspace(3) global [0 x i32], align 4
    define spir_kernel void @k(ptr addrspace(1) %x, i32 %i) {
      %p = getelementptr i32, ptr addrspace(3) @shared, i32 %i
      store volatile i32 9, ptr addrspace(3) %p
      %v = load volatile i32, ptr addrspace(3) %p
      store i32 %v, ptr addrspace(1) %x
      ret void
    }"""
    last = "8191" if size else "4095"
    assert "  9\n" in run(write_source(source, ".ll"), "i32:0", last, *size, api=api).stdout


def test_a_kernel_is_not_charged_for_the_workgroup_memory_of_others(run):
    kernel = "kernel void {}(global int* x, volatile local int* y) {{ y[*x] = {}; *x = y[*x]; }}"
    source = "".join(kernel.format(name, value) for value, name in enumerate("abc"))
    module = compile_text(source, "vulkan", suffix=".cl")
    assert run(module.path, "--entry=b", "7", "local:20000").stdout.endswith("  1\n")


def test_python_passes_all_of_these(monkeypatch):
    require_driver("vulkan")
    monkeypatch.setenv("PYTHONPATH", str(SPIRULA.parents[1] / "python"))
    script = r'''
import numpy as np, spirula
source = """global int total = 1;
typedef struct { global int* data; } View;
kernel void k(image1d_t a, sampler_t s, write_only image1d_t b, View view, global int* nothing) {
  int x = get_global_id(0);
  write_imagef(b, x, read_imagef(a, s, (float)x));
  view.data[x] = get_local_size(0) + (nothing == 0);
  atomic_add(&total, 10);
  if (x == 1) printf("at %d\\n", x);
}"""
a, b = np.uint8([[0, 0, 255, 0], [0] * 4] * 2), np.zeros((4, 4), "f4")
data, total = np.zeros(4, "i4"), np.array(5, "i4")
spirula.run(
    source, spirula.Image(a, "bgra"), "sampler:unnormalized,linear", b, "zeros", None,
    target="vulkan", global_size=3, local=2, offset=1,
    addresses={(3, 0): data}, variables={"total": total},
)
print(b[:, 0].round(2), data, total)
'''
    assert execute(sys.executable, "-c", script).stdout == "at 1\n[0.  0.5 0.5 0.5] [0 3 3 2] 35\n"


@pytest.mark.parametrize("api", ["vulkan", "opencl"])
def test_dynamic_shared_memory_follows_the_declared_arguments(run, api):
    source = """gpu.module @k { gpu.func @f(%a: memref<?xi32>) kernel {
      %c0 = arith.constant 0 : index
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %words = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>>
          to memref<4xi32, #gpu.address_space<workgroup>>
      %size = memref.dim %a, %c0 : memref<?xi32>
      %x = arith.index_cast %size : index to i32
      memref.store %x, %words[%c0] : memref<4xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %y = memref.load %words[%c0] : memref<4xi32, #gpu.address_space<workgroup>>
      memref.store %y, %a[%c0] : memref<?xi32>
      gpu.return
    } }"""
    done = run(write_source(source, ".mlir"), "7,8,9", "local:16", "--global", "1", api=api)
    assert "3 8 9" in done.stdout
