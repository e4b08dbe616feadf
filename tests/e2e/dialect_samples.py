"""Valid modules that between them hold each op of MLIR's spirv dialect, in its custom syntax."""

IMAGE = "!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, {}>"
TEXTURE = IMAGE.format("NeedSampler, Unknown")
STORAGE_IMAGE = IMAGE.format("NoSampler, Rgba8")
SAMPLED = f"!spirv.sampled_image<{TEXTURE}>"
MATRIX = "!spirv.matrix<2 x vector<2xf32>>"
TILE = "!spirv.coopmatrix<16x16xi32, Subgroup, Matrix{}>"
BUFFER = "!spirv.ptr<i32, StorageBuffer>"
TENSOR = "!spirv.arm.tensor<2x2xi8>"

ARGUMENTS = (
    "%i: i32, %j: i32, %h: i16, %f: f32, %g: f32, %b: i1, %v2: vector<2xf32>, "
    "%v3: vector<3xf32>, %v4: vector<4xf32>, %w2: vector<2xi32>, %w4: vector<4xi32>"
)


def each(names, syntax, prefix=""):
    return [f"= spirv.{prefix}{name} {syntax}" for name in names.split()]


def module(header, capabilities, lines, arguments="", before=""):
    """A line that starts with '=' gets a result. The compiler adds the other capabilities."""
    body = "\n".join(f"%{n} {line}" if line[0] == "=" else line for n, line in enumerate(lines))
    signature = ", ".join(filter(None, [ARGUMENTS, arguments]))
    return (
        f"spirv.module {header} requires #spirv.vce<v1.3, [{capabilities}], []> {{\n{before}\n"
        f'spirv.func @f({signature}) "None" {{\n{body}\nspirv.Return\n}}\n}}\n'
    )


ORDERS = "GreaterThan GreaterThanEqual LessThan LessThanEqual"
ARITHMETIC = [
    *each("IAdd ISub IMul SDiv UDiv SMod SRem UMod", "%i, %j : i32"),
    *each("BitwiseAnd BitwiseOr BitwiseXor IEqual INotEqual", "%i, %j : i32"),
    *each("FAdd FSub FMul FDiv FMod FRem", "%f, %g : f32"),
    *each("SNegate Not BitCount BitReverse", "%i : i32"),
    *each("FNegate IsInf IsNan", "%v2 : vector<2xf32>"),
    *each(ORDERS, "%i, %j : i32", "S"),
    *each(ORDERS, "%w2, %w2 : vector<2xi32>", "U"),
    *each(ORDERS + " Equal NotEqual", "%f, %g : f32", "FOrd"),
    *each(ORDERS + " Equal NotEqual", "%f, %g : f32", "FUnord"),
    *each("And Or Equal NotEqual", "%b, %b : i1", "Logical"),
    *each("LeftLogical RightLogical RightArithmetic", "%i, %h : i32, i16", "Shift"),
    *each("IAddCarry ISubBorrow SMulExtended UMulExtended", "%i, %j : !spirv.struct<(i32, i32)>"),
    *each("SExtract UExtract", "%w2, %i, %h : vector<2xi32>, i32, i16", "BitField"),
    *each("SDot UDot SUDot", "%i, %j, <PackedVectorFormat4x8Bit> : i32 -> i32"),
    *each("SDotAccSat UDotAccSat SUDotAccSat", "%w2, %w2, %l : vector<2xi32> -> i64"),
    *each("ConvertFToS ConvertFToU Bitcast", "%f : f32 to i32"),
    *each("ConvertSToF ConvertUToF", "%i : i32 to f32"),
    *each("SConvert UConvert", "%h : i16 to i32"),
    "= spirv.FConvert %f : f32 to f64",
    "= spirv.LogicalNot %b : i1",
    "= spirv.Select %b, %f, %g : i1, f32",
    "= spirv.BitFieldInsert %i, %j, %h, %i : i32, i16, i32",
    "= spirv.Dot %v3, %v3 : vector<3xf32> -> f32",
    "= spirv.VectorTimesScalar %v3, %f : (vector<3xf32>, f32) -> vector<3xf32>",
    f"= spirv.MatrixTimesScalar %m, %f : {MATRIX}, f32",
    f"= spirv.MatrixTimesMatrix %m, %m : {MATRIX}, {MATRIX} -> {MATRIX}",
    f"= spirv.MatrixTimesVector %m, %v2 : {MATRIX}, vector<2xf32> -> vector<2xf32>",
    f"= spirv.VectorTimesMatrix %v2, %m : vector<2xf32>, {MATRIX} -> vector<2xf32>",
    f"= spirv.Transpose %m : {MATRIX} -> {MATRIX}",
    "= spirv.CompositeConstruct %f, %v2 : (f32, vector<2xf32>) -> vector<3xf32>",
    f"= spirv.CompositeExtract %m[1 : i32, 0 : i32] : {MATRIX}",
    "= spirv.CompositeInsert %f, %v3[2 : i32] : f32 into vector<3xf32>",
    "= spirv.VectorShuffle [4 : i32, -1 : i32] %v2, %v3 : vector<2xf32>, vector<3xf32>"
    " -> vector<2xf32>",
    "= spirv.VectorExtractDynamic %v4[%i] : vector<4xf32>, i32",
    "= spirv.VectorInsertDynamic %f, %v4[%h] : vector<4xf32>, i16",
]

GLSL = [
    *each("Ceil FAbs FSign Floor Fract InverseSqrt Normalize Round RoundEven", "%f : f32", "GL."),
    *each("Sqrt Acos Acosh Asin Asinh Atan Atanh Cos Cosh Exp Exp2 Log Log2", "%f : f32", "GL."),
    *each("Sin Sinh Tan Tanh", "%v2 : vector<2xf32>", "GL."),
    *each("FindILsb FindSMsb FindUMsb SAbs SSign", "%i : i32", "GL."),
    *each("Cross FMax FMin Reflect Pow", "%v3, %v3 : vector<3xf32>", "GL."),
    *each("SMax SMin UMax UMin", "%i, %j : i32", "GL."),
    *each("FClamp Fma", "%f, %g, %f : f32", "GL."),
    *each("SClamp UClamp", "%i, %j, %i : i32", "GL."),
    "= spirv.GL.FMix %f : f32, %g : f32, %f : f32 -> f32",
    "= spirv.GL.Ldexp %f : f32, %i : i32 -> f32",
    "= spirv.GL.Length %v3 : vector<3xf32> -> f32",
    "= spirv.GL.Distance %v2, %v2 : vector<2xf32>, vector<2xf32> -> f32",
    "= spirv.GL.FrexpStruct %f : f32 -> !spirv.struct<(f32, i32)>",
    "= spirv.GL.PackHalf2x16 %v2 : vector<2xf32> -> i32",
    "= spirv.GL.PackSnorm4x8 %v4 : vector<4xf32> -> i32",
    "= spirv.GL.UnpackHalf2x16 %i : i32 -> vector<2xf32>",
    "= spirv.GL.UnpackSnorm4x8 %i : i32 -> vector<4xf32>",
]

SUBGROUPS = [
    "%four = spirv.Constant 4 : i32",
    "%one = spirv.Constant 1 : i32",
    *(
        line.replace("spirv.", "spirv.GroupNonUniform", 1)
        for line in [
            "= spirv.Elect <Subgroup> : i1",
            *each("All Any", "<Subgroup> %b : i1"),
            "= spirv.Ballot <Subgroup> %b : vector<4xi32>",
            "= spirv.AllEqual <Subgroup> %f : f32, i1",
            *each("BallotFindLSB BallotFindMSB", "<Subgroup> %w4 : vector<4xi32>, i32"),
            "= spirv.BallotBitCount <Subgroup> <InclusiveScan> %w4 : vector<4xi32> -> i32",
            "= spirv.Broadcast <Subgroup> %f, %one : f32, i32",
            *each("Shuffle ShuffleDown ShuffleUp ShuffleXor", "<Subgroup> %f, %i : f32, i32"),
            "= spirv.QuadSwap <Subgroup> %f %one : f32, i32",
            "= spirv.RotateKHR <Subgroup> %f, %i, cluster_size(%four) : f32, i32, i32 -> f32",
            *each("IAdd IMul SMax SMin UMax UMin", "<Subgroup> <Reduce> %i : i32 -> i32"),
            *each("And Or Xor", "<Subgroup> <ExclusiveScan> %i : i32 -> i32", "Bitwise"),
            *each("And Or Xor", "<Subgroup> <Reduce> %b : i1 -> i1", "Logical"),
            *each(
                "FAdd FMul FMax FMin",
                "<Subgroup> <ClusteredReduce> %f cluster_size(%four) : f32, i32 -> f32",
            ),
        ]
    ),
    "= spirv.KHR.SubgroupBallot %b : vector<4xi32>",
]

IMAGES = [
    f"= spirv.Image %s : {SAMPLED}",
    f"= spirv.ImageQuerySize %u : {STORAGE_IMAGE} -> vector<2xi32>",
    f"= spirv.ImageFetch %t, %w2 : {TEXTURE}, vector<2xi32> -> vector<4xf32>",
    f"= spirv.ImageRead %u, %w2 : {STORAGE_IMAGE}, vector<2xi32> -> vector<4xf32>",
    f"spirv.ImageWrite %u, %w2, %v4 : {STORAGE_IMAGE}, vector<2xi32>, vector<4xf32>",
    f'= spirv.ImageSampleImplicitLod %s, %v2 ["Bias"], %f : {SAMPLED}, vector<2xf32>, f32'
    " -> vector<4xf32>",
    f'= spirv.ImageSampleExplicitLod %s, %v2 ["Grad"], %v2, %v2 : {SAMPLED}, vector<2xf32>,'
    " vector<2xf32>, vector<2xf32> -> vector<4xf32>",
    f"= spirv.ImageDrefGather %s, %v2, %f : {SAMPLED}, vector<2xf32>, f32 -> vector<4xf32>",
    f"= spirv.ImageSampleProjDrefImplicitLod %s, %v3, %f : {SAMPLED}, vector<3xf32>, f32 -> f32",
]

GLOBAL = "!spirv.ptr<i32, CrossWorkgroup>"
ROWS = "!spirv.ptr<!spirv.array<4 x i32>, CrossWorkgroup>"
GENERIC = "!spirv.ptr<i32, Generic>"
KERNEL = [
    *each("acos acosh asin asinh atan atanh ceil cos cosh erf exp fabs floor", "%f : f32", "CL."),
    *each("log rint round rsqrt sin sinh sqrt tan tanh", "%v4 : vector<4xf32>", "CL."),
    *each("atan2 fmax fmin pow", "%f, %g : f32", "CL."),
    *each("s_max s_min u_max u_min", "%i, %j : i32", "CL."),
    *each("fma mix", "%f, %g, %f : f32", "CL."),
    "= spirv.CL.s_abs %i : i32",
    "= spirv.CL.printf %text %i, %f : !spirv.ptr<i8, UniformConstant>, i32, f32 -> i32",
    *each("Ordered Unordered", "%f, %g : f32"),
    "= spirv.IsFinite %f : f32",
    *each(
        "And Or Xor IAdd ISub SMax SMin UMax UMin Exchange",
        f"<Device> <AcquireRelease|CrossWorkgroupMemory> %p, %i : {GLOBAL}",
        "Atomic",
    ),
    *each("IIncrement IDecrement", f"<Workgroup> <None> %p : {GLOBAL}", "Atomic"),
    *each("Exchange ExchangeWeak", f"<Device> <Acquire> <None> %p, %i, %j : {GLOBAL}",
          "AtomicCompare"),
    "= spirv.EXT.AtomicFAdd <Device> <None> %q, %f : !spirv.ptr<f32, CrossWorkgroup>",
    "spirv.MemoryBarrier <Device>, <Release|CrossWorkgroupMemory>",
    "spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>",
    "spirv.INTEL.ControlBarrierArrive <Workgroup> <Workgroup> <Release|WorkgroupMemory>",
    "spirv.INTEL.ControlBarrierWait <Workgroup> <Workgroup> <Acquire|WorkgroupMemory>",
    "= spirv.GroupBroadcast <Workgroup> %f, %w2 : f32, vector<2xi32>",
    *each("GroupIAdd GroupSMax GroupSMin GroupUMax GroupUMin", "<Workgroup> <Reduce> %i : i32"),
    *each("GroupFAdd GroupFMax GroupFMin KHR.GroupFMul", "<Subgroup> <InclusiveScan> %f : f32"),
    "= spirv.KHR.GroupIMul <Workgroup> <Reduce> %i : i32",
    "spirv.KHR.AssumeTrue %b",
    "= spirv.INTEL.ConvertBF16ToF %h : i16 to f32",
    "= spirv.INTEL.ConvertFToBF16 %f : f32 to i16",
    "= spirv.INTEL.RoundFToTF32 %f : f32 to f32",
    f"= spirv.INTEL.SubgroupBlockRead %p : {GLOBAL} -> i32",
    'spirv.INTEL.SubgroupBlockWrite "CrossWorkgroup" %p, %i : i32',
    f"%generic = spirv.PtrCastToGeneric %p : {GLOBAL} to {GENERIC}",
    *each("GenericCastToPtr GenericCastToPtrExplicit", f"%generic : {GENERIC} to {GLOBAL}"),
    f"= spirv.ConvertPtrToU %p : {GLOBAL} to i64",
    f"= spirv.ConvertUToPtr %i : i32 to {GLOBAL}",
    f"= spirv.AccessChain %rows[%i] : {ROWS}, i32 -> {GLOBAL}",
    f"= spirv.PtrAccessChain %rows[%h %i] : {ROWS}, i16, i32 -> {GLOBAL}",
    f"= spirv.InBoundsPtrAccessChain %p[%i] : {GLOBAL}, i32 -> {GLOBAL}",
    "%seven = spirv.Constant 7 : i32",
    "%local = spirv.Variable init(%seven) {alignment = 4 : i32} : !spirv.ptr<i32, Function>",
    '= spirv.Load "CrossWorkgroup" %p ["Volatile|Aligned", 4] : i32',
    'spirv.Store "CrossWorkgroup" %p, %i ["Nontemporal"] : i32',
    'spirv.Store "Function" %local, %i ["None"] : i32',
    'spirv.CopyMemory "Function" %local, "CrossWorkgroup" %p ["Aligned", 4] : i32',
    'spirv.CopyMemory "CrossWorkgroup" %p, "Function" %local : i32',
]

TILES = [
    "%buffer = spirv.mlir.addressof @buffer : !spirv.ptr<!Buffer, StorageBuffer>",
    "%zero = spirv.Constant 0 : i32",
    "%p = spirv.AccessChain %buffer[%zero, %i] : !spirv.ptr<!Buffer, StorageBuffer>, i32, i32"
    f" -> {BUFFER}",
    f"= spirv.KHR.CooperativeMatrixLength : {TILE.format('A')}",
    *(
        f"%{use} = spirv.KHR.CooperativeMatrixLoad %p, %i, <RowMajor>{access} : {BUFFER}, i32"
        f" -> {TILE.format(use)}"
        for use, access in [("A", ""), ("B", ", <Aligned>, 16")]
    ),
    f"%c = spirv.Constant dense<1> : {TILE.format('Acc')}",
    f"%sum = spirv.KHR.CooperativeMatrixMulAdd %A, %B, %c, <ASigned|AccSat> : {TILE.format('A')},"
    f" {TILE.format('B')} -> {TILE.format('Acc')}",
    f"spirv.KHR.CooperativeMatrixStore %p, %sum, %i, <ColumnMajor>, <Nontemporal> : {BUFFER},"
    f" {TILE.format('Acc')}, i32",
]

STRUCTURE = """
spirv.module @structure Logical GLSL450 requires #spirv.vce<v1.4, [Shader], []> {
  spirv.SpecConstant @size spec_id(3) = -2 : i32
  spirv.SpecConstant @flag = true
  spirv.SpecConstantComposite @pair (@size, @size) : vector<2xi32>
  spirv.EXT.SpecConstantCompositeReplicate @row (@size) : !spirv.array<3 x i32>
  spirv.GlobalVariable @start initializer(@pair) : !spirv.ptr<vector<2xi32>, Private>
  spirv.GlobalVariable @position built_in("FragCoord") : !spirv.ptr<vector<4xf32>, Input>
  spirv.func @count(%limit: i32, %b: i1) -> i32 "Inline|Pure" {
    %zero = spirv.Constant 0 : i32
    %size = spirv.mlir.referenceof @size : i32
    %step = spirv.SpecConstantOperation wraps "spirv.IAdd"(%size, %size) : (i32, i32) -> i32
    %ones = spirv.EXT.ConstantCompositeReplicate [1 : i32] : vector<2xi32>
    %one = spirv.CompositeExtract %ones[0 : i32] : vector<2xi32>
    %unknown = spirv.Undef : i32
    %cell = spirv.Variable : !spirv.ptr<i32, Function>
    spirv.CopyMemory "Function" %cell, "Function" %cell ["Volatile"], ["Aligned", 4] : i32
    %last = spirv.mlir.loop control(Unroll) -> i32 {
      spirv.Branch ^header(%zero : i32)
    ^header(%i: i32):
      %more = spirv.SLessThan %i, %limit : i32
      spirv.BranchConditional %more [9, 1], ^body, ^done
    ^body:
      %next = spirv.IAdd %i, %step : i32
      spirv.Branch ^header(%next : i32)
    ^done:
      spirv.mlir.merge %i : i32
    }
    %chosen = spirv.mlir.selection control(Flatten) -> i32 {
      spirv.Switch %last : i32, [
        default: ^merge(%unknown : i32),
        -1: ^dead,
        2: ^two
      ]
    ^dead:
      spirv.Unreachable
    ^two:
      spirv.Branch ^merge(%one : i32)
    ^merge(%x: i32):
      spirv.mlir.merge %x : i32
    }
    spirv.ReturnValue %chosen : i32
  }
  spirv.func @main() "None" {
    %position = spirv.mlir.addressof @position : !spirv.ptr<vector<4xf32>, Input>
    %0 = spirv.Load "Input" %position : vector<4xf32>
    %limit = spirv.Constant 9 : i32
    %flag = spirv.mlir.referenceof @flag : i1
    %1 = spirv.FunctionCall @count(%limit, %flag) : (i32, i1) -> i32
    spirv.Kill
  }
  spirv.EntryPoint "Fragment" @main, @position
  spirv.ExecutionMode @main "OriginUpperLeft"
}
"""

STAGES = """
spirv.module Logical GLSL450 requires #spirv.vce<v1.4, [Shader, Linkage], []> {
  spirv.func @geometry() "None" {
    spirv.EmitVertex
    spirv.EndPrimitive
    spirv.Return
  }
  spirv.func @mesh(%i: i32) "None" {
    spirv.EXT.SetMeshOutputs %i, %i : i32, i32
    spirv.Return
  }
  spirv.func @task(%i: i32) "None" {
    spirv.EXT.EmitMeshTasks %i, %i, %i : i32, i32, i32
  }
}
"""

GRAPH = f"""
spirv.module Logical Vulkan requires #spirv.vce<v1.3, [VulkanMemoryModel, Shader, Int8, TensorsARM,
    GraphARM], [SPV_ARM_tensors, SPV_ARM_graph, SPV_KHR_vulkan_memory_model]> {{
  spirv.GlobalVariable @in bind(0, 0) : !spirv.ptr<{TENSOR}, UniformConstant>
  spirv.GlobalVariable @out bind(0, 1) : !spirv.ptr<{TENSOR}, UniformConstant>
  spirv.GlobalVariable @weights bind(0, 2) : !spirv.ptr<{TENSOR}, UniformConstant>
  spirv.ARM.GraphEntryPoint @graph, @in, @out, @weights
  spirv.ARM.Graph @graph(%arg0: {TENSOR}) -> ({TENSOR}, {TENSOR})
      attributes {{entry_point = true}} {{
    %0 = spirv.ARM.GraphConstant {{graph_constant_id = 1 : i32}} : {TENSOR}
    spirv.ARM.GraphOutputs %arg0, %0 : {TENSOR}, {TENSOR}
  }}
}}
"""

SHADER = ("Logical GLSL450", "Shader, Linkage")
SAMPLES = {
    "arithmetic": module(
        "Logical GLSL450",
        "Shader, Linkage, DotProductInput4x8BitPacked, DotProductInputAll",
        ARITHMETIC,
        f"%m: {MATRIX}, %l: i64",
    ),
    "glsl": module(*SHADER, GLSL),
    "subgroups": module(*SHADER, SUBGROUPS),
    "images": module(*SHADER, IMAGES, f"%s: {SAMPLED}, %t: {TEXTURE}, %u: {STORAGE_IMAGE}"),
    "kernel": module(
        "Physical64 OpenCL",
        "Kernel, Addresses, Linkage",
        KERNEL,
        f"%p: {GLOBAL}, %rows: {ROWS}, %q: !spirv.ptr<f32, CrossWorkgroup>, "
        "%text: !spirv.ptr<i8, UniformConstant>",
    ),
    "tiles": "!Buffer = !spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>\n"
    + module(
        "Logical Vulkan",
        "Shader, Linkage, VulkanMemoryModel",
        TILES,
        before="spirv.GlobalVariable @buffer bind(0, 0) : !spirv.ptr<!Buffer, StorageBuffer>",
    ),
    "structure": STRUCTURE,
    "stages": STAGES,
    "graph": GRAPH,
}
