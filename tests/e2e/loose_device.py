"""Makes a shader compute as badly in f32 as Vulkan lets a device.

The drivers that the tests have divide and take roots exactly, and mostly fuse. So the module is
rewritten: each such result is moved by the error that Vulkan allows, and is wrong outright where
Vulkan promises nothing, which includes subnormal operands. Only scalar instructions are changed.
"""

import re

from harness import Module, execute, new_folder, tool, validate

# What is added to the driver's own error, in ULP.
ERRORS = {"OpFDiv": 2, "Sqrt": 6, "InverseSqrt": 1, "Exp2": 2, "Log2": 2}
CONSTANTS = {"zero": 0, "one": 1, "size": 0x7FFFFFFF, "least": 0x00800010, "span": 0x7EFFFFE0}
CONSTANTS |= {"subnormals": 0x007FFFFF, "huge": 0x7E800001, "huges": 0x00FFFFFF}


def is_within(name, value, first, count):
    """Defines `name` as whether the magnitude's bits are among `count` from `first` on."""
    return f"""
        {name}b = OpBitcast %u {value}
        {name}m = OpBitwiseAnd %u {name}b %size
        {name}d = OpISub %u {name}m {first}
        {name} = OpULessThan %b {name}d {count}"""


def loosened(line):
    found = re.match(r"(%\d+) = (?:(OpFDiv) %f|OpExtInst %f %\d+ (\w+)) (.*)", line)
    if not found:
        return line
    result, name, operands = found[1], found[2] or found[3], found[4].split()
    if name == "Fma":
        return f"""{result}t = OpFMul %f {operands[0]} {operands[1]}
            {result} = OpFAdd %f {result}t {operands[2]}"""
    if name not in ERRORS:
        return line
    r, last = result, operands[-1]
    text = line.replace(r, f"{r}e", 1)
    text += is_within(f"{r}n", f"{r}e", "%least", "%span")
    text += is_within(f"{r}x", operands[0], "%one", "%subnormals")
    text += is_within(f"{r}y", last, "%one", "%subnormals")
    if name == "OpFDiv":
        text += is_within(f"{r}z", last, "%huge", "%huges")
    else:
        text += f"\n{r}z = OpIsNan %b {r}e"
    return f"""{text}
        {r}o = OpLogicalOr %b {r}x {r}y
        {r}u = OpLogicalOr %b {r}o {r}z
        {r}p = OpIAdd %u {r}nb %{name}
        {r}s = OpSelect %u {r}n {r}p {r}nb
        {r}w = OpSelect %u {r}u %zero {r}s
        {r} = OpBitcast %f {r}w"""


def on_loose_device(module, direction):
    """The module, with errors away from zero if `direction` is 1 and towards it if -1."""
    text = execute(tool("spirv-dis"), "--raw-id", "--no-indent", "--no-color", module.path).stdout
    for name, form in {"%f": "Float 32", "%u": "Int 32 0", "%b": "Bool"}.items():
        (number,) = re.findall(rf"^(%\d+) = OpType{form}$", text, re.MULTILINE)
        text = re.sub(rf"{number}\b", name, text)
    # No driver here promises to keep subnormal numbers, although Debian's lavapipe does keep them.
    lines = [line for line in text.splitlines() if "DenormPreserve" not in line]
    text = "\n".join(loosened(line) for line in lines)

    constants = CONSTANTS | {name: direction * n % 2**32 for name, n in ERRORS.items()}
    declared = "".join(f"%{name} = OpConstant %u {value}\n" for name, value in constants.items())
    text = text.replace("%u = OpTypeInt 32 0\n", "%u = OpTypeInt 32 0\n" + declared)
    strict = re.findall(r"(%\d+[te]) = Op(?:FMul|FDiv|ExtInst)", text)
    decorations = "".join(f"OpDecorate {name} NoContraction\n" for name in strict)
    text = text.replace("OpDecorate", decorations + "OpDecorate", 1)

    path = new_folder() / "loose.spv"
    execute(tool("spirv-as"), "--target-env", "vulkan1.3", "-", "-o", path, stdin=text)
    validate(path, module.target)
    return Module(path, module.target)
