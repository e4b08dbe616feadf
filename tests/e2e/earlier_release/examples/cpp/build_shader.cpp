// Builds a compute shader that squares each number in a buffer, and writes it to standard output.
//
//   c++ -std=c++17 build_shader.cpp $(pkg-config --cflags --libs spirula) -o build_shader

#include <iostream>
#include <spirula/spirula.hpp>

int main() {
  spirula::ModuleBuilder b;
  const auto u32 = b.intType(32), uvec3 = b.vectorType(u32, 3), none = b.add("TypeVoid");

  const auto block = b.structTypeWithOffsets({{b.runtimeArrayType(u32, 4), 0}});
  b.add("Decorate", {block, "Block"});
  const auto numbers =
      b.value("Variable", b.pointerType(block, "StorageBuffer"), {"StorageBuffer"});
  b.add("Decorate", {numbers, "DescriptorSet", 0});
  b.add("Decorate", {numbers, "Binding", 0});
  const auto globalId = b.value("Variable", b.pointerType(uvec3, "Input"), {"Input"});
  b.add("Decorate", {globalId, "BuiltIn", "GlobalInvocationId"});

  const auto function = b.value("Function", none, {"None", b.add("TypeFunction", {none})});
  b.add("Label");
  const auto i = b.value("CompositeExtract", u32, {b.value("Load", uvec3, {globalId}), 0});
  const auto address =
      b.value("AccessChain", b.pointerType(u32, "StorageBuffer"), {numbers, b.u32(0), i});
  const auto x = b.value("Load", u32, {address});
  b.add("Store", {address, b.value("IMul", u32, {x, x})});
  b.add("Return");
  b.add("FunctionEnd");
  b.add("EntryPoint", {"GLCompute", function, "square"});
  b.add("ExecutionMode", {function, "LocalSize", 4, 1, 1});

  const spirula::Result result = b.finish({"--target=vulkan"});
  std::cerr << result.messages();
  std::cout << result.text();
  return result ? 0 : 1;
}
