"""The clspv command, and modules with its reflection, which is all that these runs go by."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import SPIRULA, Module, execute, new_folder, spirula, tool, validate, write_source
from validation_layer import enable_validation

PROGRAM = SPIRULA.parents[1] / "compat/clspv"
ENVIRONMENTS = {"1.0": "vulkan1.0", "1.3": "vulkan1.1", "1.5": "vulkan1.2", "1.6": "vulkan1.3"}
CLVK = (
    "-cl-single-precision-constant -cl-kernel-arg-info -rounding-mode-rte=16,32,64 "
    "-rewrite-packed-structs -std430-ubo-layout -decorate-nonuniform -hack-convert-to-float "
    "-arch=spir --use-native-builtins=ceil,fabs, -spv-version=1.6 -max-pushconstant-size=256 "
    "-max-ubo-size=65536 -global-offset -long-vector -module-constants-in-storage-buffer "
    "-cl-arm-non-uniform-work-group-size -enable-printf -printf-buffer-size=4096"
)
ANGLE = (
    "-arch=spir64 -physical-storage-buffers --spv-version=1.5 -cl-arm-non-uniform-work-group-size "
    "--long-vector --global-offset --enable-printf --cl-kernel-arg-info --int8 "
    "--no-8bit-storage=pushconstant --use-native-builtins= --fp16 --fp64 -cl-std=CL3.0 "
    "-module-constants-in-storage-buffer --rounding-mode-rte=32 "
    "--enable-feature-macros=__opencl_c_images,__opencl_c_fp64,__opencl_c_int64"
)
POOR = "-int8=0 -fp16=0 -fp64=0 -no-16bit-storage=ssbo,ubo -no-8bit-storage=ssbo"
LAYOUTS = {
    "default": "",
    "-O0": "-O0",
    "unclustered": "-cluster-pod-kernel-args=0",
    "uniform": "-pod-ubo -constant-args-ubo",
    "pushed": "-pod-pushconstant",
    "poor": POOR,
    "clvk": CLVK,
    "angle": ANGLE,
    "angle-uniform": f"{ANGLE} -max-pushconstant-size=32",
}
layouts = pytest.mark.parametrize("flags", LAYOUTS.values(), ids=LAYOUTS)
hosts = pytest.mark.parametrize("flags", [CLVK, ANGLE], ids=["clvk", "angle"])


def clspv(source, flags=""):
    """The module, without the names of its variables."""
    path = new_folder() / "out.spv"
    inputs = [write_source(source, ".cl")] if isinstance(source, str) else source
    execute(PROGRAM, *inputs, *flags.split(), "-o", path)
    version = re.search(r"spv-version=(\S+)", flags)
    target = ENVIRONMENTS[version[1] if version else "1.0"]
    validate(path, target)
    text = re.sub(r".*Op(Member)?Name .*\n", "", Module(path, target).disassemble())
    assert "1179209811" not in text  # The first word of our own record.
    return assembled(text, target)


def assembled(text, target):
    path = new_folder() / "module.spv"
    execute(tool("spirv-as"), "--target-env", target, write_source(text), "-o", path)
    validate(path, target)
    return Module(path, target)


def reflection(module):
    """The instructions as text, with their constants, strings and kernels' names spelt out."""
    text = execute(tool("spirv-dis"), "--raw-id", module.path).stdout
    known = dict(re.findall(r'(%\d+) = Op(?:String|Constant %\d+) "?(.*?)"?\n', text))
    (own,) = re.findall(r'(%\d+) = OpExtInstImport "NonSemantic.ClspvReflection.5"', text)
    lines = []
    for result, rest in re.findall(rf"(%\d+) = OpExtInst %\d+ {own} (.*)", text):
        op, *operands = (known.get(word, word) for word in rest.split())
        if op == "Kernel":
            del operands[0]
        known[result] = operands[0]
        lines.append(" ".join([op, *operands]).strip())
    return lines


def places(source, flags=""):
    lines = reflection(clspv(source, flags))
    return sorted(line for line in lines if not line.startswith(("Kernel", "ArgumentInfo")))


def refusal(source, flags=""):
    output = new_folder() / "out.spv"
    done = execute(PROGRAM, write_source(source, ".cl"), *flags.split(), "-o", output, status=1)
    assert not output.exists()
    return done.stderr


MIXED = """\
kernel void k(global int *a, float f, local float4 *l, global float *b, char c, short s) {}"""
BUFFERS = ["ArgumentStorageBuffer k 0 0 0 a", "ArgumentStorageBuffer k 3 0 1 b"]
REST = ["ArgumentWorkgroup k 2 3 16 l", "SpecConstantWorkgroupSize 0 1 2"]
VALUES = [(1, "0 4 f"), (4, "4 1 c"), (5, "6 2 s")]


@pytest.mark.parametrize(
    "flags, form",
    [
        ("", "StorageBuffer k {} 0 2 {}"),
        ("-pod-ubo", "Uniform k {} 0 2 {}"),
        ("-pod-pushconstant", "PushConstant k {} {}"),
    ],
)
def test_values_are_clustered(flags, form):
    values = ["ArgumentPod" + form.format(*each) for each in VALUES]
    assert places(MIXED, flags) == sorted(BUFFERS + REST + values)


def test_without_clustering_bindings_follow_the_arguments():
    assert places(MIXED, "-cluster-pod-kernel-args=0")[:5] == [
        "ArgumentPodStorageBuffer k 1 0 1 0 4 f",
        "ArgumentPodStorageBuffer k 4 0 3 0 1 c",
        "ArgumentPodStorageBuffer k 5 0 4 0 2 s",
        "ArgumentStorageBuffer k 0 0 0 a",
        "ArgumentStorageBuffer k 3 0 2 b",
    ]


def test_sets_are_in_the_order_that_clvk_builds_them():
    source = """
    constant short table[3] = {1, 2, 3};
    constant sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    kernel void k(read_only image2d_t in, write_only image1d_buffer_t out, sampler_t given) {
      printf("%d", table[get_image_channel_order(in) % 3]);
      write_imagef(out, 0, read_imagef(in, s, (float2)0) + read_imagef(in, given, (int2)0));
    }"""
    assert places(source, CLVK) == [
        "ArgumentSampledImage k 0 1 0 in",
        "ArgumentSampler k 2 1 2 given",
        "ArgumentStorageTexelBuffer k 1 1 1 out",
        "ConstantDataStorageBuffer 2 2 0100020003000000",
        "ImageArgumentInfoChannelOrderPushConstant k 0 0 4",
        "LiteralSampler 0 0 39",
        "NormalizedSamplerMaskPushConstant k 2 4 4",
        "PrintfBufferStorageBuffer 3 0 4096",
        "PrintfInfo 0 %d 4",
        "SpecConstantWorkgroupSize 0 1 2",
    ]


def test_kernels_and_arguments_are_described():
    source = """
    typedef uint count;
    __attribute__((reqd_work_group_size(2, 3, 1)))
    kernel void k(global const float *restrict p, count n) {}
    kernel void other(global int *q) {}"""
    lines = reflection(clspv(source, "-distinct-kernel-descriptor-sets"))
    assert {
        "Kernel k 2 0 reqd_work_group_size(2,3,1)",
        "PropertyRequiredWorkgroupSize k 2 3 1",
        f"ArgumentInfo p float* {0x119B} {0x11A3} 3",
        f"ArgumentInfo n count {0x119E} {0x11A3} 0",
        "ArgumentStorageBuffer other 0 1 0 q",
    } <= set(lines)


@layouts
def test_arguments_of_every_kind(flags, monkeypatch):
    enable_validation(monkeypatch)
    source = """
    typedef struct { char tag; short steps[3]; float scale; } Options;
    kernel void test(global float *out, char a, uchar3 b, short c, long d, float3 e, Options o,
                     local char *scratch, constant short *table, int8 f, global char *bytes) {
      o.steps[o.tag] += 100;
      scratch[-a * 3] = c;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[0] = a, out[1] = b.x + b.z, out[2] = scratch[9], out[3] = (int)(d >> 36);
      out[4] = e.x + e.z, out[5] = o.steps[2] * o.scale, out[6] = table[-a], out[7] = f.s1 - f.s7;
      bytes[-a] = 5;
    }"""
    struct = np.dtype([("tag", "i1"), ("steps", "i2", 3), ("scale", "f4")], align=True)
    results = clspv(source, flags).run(
        np.zeros(8, np.float32), "-3", "200,1,50", "-7", np.int64(-5 << 36), "1,2,4",
        np.array((2, [5, 6, 7], 0.5), struct), "local:10", np.arange(8, dtype=np.int16) * 11,
        np.arange(8, dtype=np.int32), np.ones(4, np.int8),
    )  # fmt: skip
    assert results[0].tolist() == [-3, 250, -7, -5, 5, 53.5, 33, -6]
    assert results[10].tolist() == [1, 1, 1, 5]


GRID = """
__attribute__((noinline)) int position(void) { return get_global_id(0); }
kernel void test(global int8 *out) {
  out[position() - get_global_offset(0)] = (int8)(
      position(), get_group_id(0), get_local_size(0), get_num_groups(0), get_global_size(0),
      get_work_dim(), get_global_offset(0), get_global_offset(1));
}"""


@pytest.mark.parametrize(
    "flags, size",
    [("-global-offset", 8), ("-global-offset-push-constant", 8), (CLVK, 7), (ANGLE, 7)],
    ids=["constant", "pushed", "clvk", "angle"],
)
def test_offsets_and_smaller_last_workgroups(flags, size, monkeypatch):
    enable_validation(monkeypatch)
    module, path = clspv(GRID, flags), new_folder() / "out.npy"
    launch = ["--global", f"{size},1", "--local", "4", "--offset", "5,2"]
    spirula("run", module.path, f"zeros:{size}x8xi32", *launch, "-o", f"0={path}")
    expected = [[5 + i, i // 4, min(4, size - i // 4 * 4), 2, size, 2, 5, 2] for i in range(size)]
    assert np.load(path).tolist() == expected


@pytest.mark.parametrize("flags", ["", CLVK], ids=["default", "clvk"])
def test_kernels_of_several_sizes(flags):
    body = "(global int *p) { p[get_local_id(0)] = get_local_size(0); }\n"
    source = "".join(
        f"__attribute__((reqd_work_group_size({n}, 1, 1))) kernel void k{n}{body}" for n in (2, 3)
    )
    module = clspv(f"{source} kernel void open{body}", flags)
    zeros = np.zeros(4, np.int32)
    assert module.run(zeros, entry="k3")[0].tolist() == [3, 3, 3, 0]
    assert module.run(zeros, entry="open", local=4)[0].tolist() == [4] * 4


@hosts
def test_constants_and_printf(flags, monkeypatch):
    enable_validation(monkeypatch)
    source = """
    constant char small[3] = {1, 2, 3};
    constant float large[2] = {0.5f, 1.5f};
    __attribute__((noinline)) float at(int i) { return large[i] + small[2]; }
    kernel void test(int i) { printf("%d %.1f %5s\\n", small[i], at(i), "end"); }"""
    module = clspv(source, flags)
    assert sum(line.startswith("ConstantData") for line in reflection(module)) == 1
    assert spirula("run", module.path, "1").stdout == "2 4.5   end\n"


@hosts
def test_a_table_of_pointers(flags):
    source = """
    constant int a[2] = {1, 2}, b[2] = {3, 4};
    constant int *constant rows[2] = {a, b};
    kernel void test(global int *p) { *p = rows[*p][1]; }"""
    assert clspv(source, flags).run(np.ones(1, np.int32))[0].tolist() == [4]


@pytest.mark.parametrize("flags", ["", "-arch=spir64 -physical-storage-buffers -spv-version=1.5"])
def test_program_scope_variables(flags):
    source = """
    global int a = 1, b[2] = {2, 3};
    kernel void test(global int *p) { b[*p] += ++a; *p = b[1]; }"""
    assert clspv(source, f"-cl-std=CL2.0 {flags}").run(np.ones(1, np.int32))[0].tolist() == [5]


@hosts
def test_images_and_samplers(flags, monkeypatch):
    enable_validation(monkeypatch)
    source = """
    constant sampler_t literal = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    kernel void test(read_only image2d_t in, sampler_t given, int x, global float *out) {
      out[0] = read_imagef(in, given, (int2)(x, 1)).x;
      out[1] = read_imagef(in, literal, (float2)(x + 0.5f, 0)).x;
      out[2] = get_image_channel_data_type(in) == CLK_FLOAT;
    }"""
    image = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    out = clspv(source, flags).run(image, "sampler:unnormalized", "1", np.zeros(3, np.float32))[3]
    assert out.tolist() == [16, 4, 1]


def test_only_capabilities_that_clvk_knows_are_declared():
    source = """
    kernel void test(global char *a, global short *b, global half *c, global float *d) {
      *a = *b, b[1] = 2, *d *= vload_half(0, c);
    }"""
    known = {"Shader", "Int8", "Int16", "Int64", "Float16", "RoundingModeRTE"}
    assert {"Int8", "Int16"} <= clspv(source, CLVK).capabilities() <= known
    assert clspv(source, POOR).capabilities() <= {"Shader", "Int16"}


def test_macros():
    source = """
    #if VULKAN != 100 || __OPENCL_C_VERSION__ != 300 || N != 2 || !defined(__opencl_c_images) || \\
        defined(__opencl_c_pipes) || defined(cl_khr_fp64) || defined(cl_khr_fp16)
    #error
    #endif
    kernel void test(global int *p) { *p = sizeof(size_t); }"""
    flags = "-cl-std=CL3.0 -D N=2 -fp16=false -enable-feature-macros=__opencl_c_images"
    assert clspv(source, flags).run(np.zeros(1, np.int32))[0].tolist() == [4]


def test_bitcode_is_written_and_read():
    bitcode = new_folder() / "a.bc"
    execute(PROGRAM, write_source(MIXED, ".cl"), "--output-format=bc", "-o", bitcode)
    assert reflection(clspv([bitcode], "-x ir")) == reflection(clspv(MIXED))


def test_objects_and_libraries_are_linked_as_clvk_asks():
    def to_bitcode(*inputs):
        path = new_folder() / "a.bc"
        execute(PROGRAM, *inputs, *CLVK.split(), "--output-format=bc", "-o", path)
        return path

    kernel, twice, base = (
        to_bitcode(write_source(source, ".cl"))
        for source in (
            "float twice(float); kernel void test(global float *p, float x) { *p = twice(x); }",
            "float base(void); float twice(float x) { return 2 * x + base(); }",
            "float base(void) { return 10; }",
        )
    )
    module = clspv([to_bitcode(kernel, twice, "-x", "ir"), base], f"{CLVK} -x ir")
    assert module.run(np.zeros(1, np.float32), "1.5")[0].tolist() == [13]
    assert f"ArgumentInfo x float {0x119E} {0x11A3} 0" in reflection(module)


def test_words_as_a_list_for_c():
    path = new_folder() / "a.spv"
    execute(PROGRAM, "-o", path, stdin=MIXED)
    text = execute(PROGRAM, "-mfmt=c", "-o", "-", stdin=MIXED).stdout
    assert json.loads(f"[{text.strip()[1:-1]}]") == np.fromfile(path, np.uint32).tolist()


@pytest.mark.parametrize(
    "flags, message",
    [
        ("-no-such-thing", "there is no option '-no-such-thing'"),
        ("-cl-nothing", "no build option '-cl-nothing'"),
        ("-spv-version=1.1", "-spv-version takes one of"),
        ("-pod-ubo -pod-pushconstant", "not both"),
        ("-physical-storage-buffers", "needs -arch=spir64"),
        ("-x ir", "not LLVM IR"),
        ("-pod-pushconstant -max-pushconstant-size=4", r":1:\d+: error: .*needs 8 bytes of push"),
    ],
)
def test_refusals(flags, message):
    assert re.search(message, refusal(MIXED, flags))


FOREIGN = Path(__file__).with_name("clspv_style.spvasm")


def test_a_module_in_the_style_of_clspv_itself():
    module = assembled(FOREIGN.read_text(), "vulkan1.0")
    launch = ["--global", "3", "--local", "2", "--offset", "1"]
    done = spirula("run", module.path, "f32:0.5", "zeros:4xf32", "zeros:1xi32", *launch)
    assert done.stdout.split()[3:] == ["0", "1", "2", "4"]


@pytest.mark.parametrize(
    "old, new, message",
    [('"0000803f', '"xx00803f', "hexadecimal"), ("%uint 16", "%uint 4000000000", "too large")],
)
def test_damaged_reflection_is_refused(old, new, message):
    module = assembled(FOREIGN.read_text().replace(old, new), "vulkan1.0")
    assert message in spirula("info", module.path, status=1).stderr
