// Checks the offsets and strides that a shader's blocks are given against Vulkan's rules.
#pragma once

#include <optional>
#include <string>

#include "target/layout.h"

namespace spirula {

// What is wrong, in words.
using LayoutFault = std::string;

// Finds overlap, misalignment and straddling vectors. Results are kept, so make one for a pass.
class LayoutChecker {
 public:
  // `relaxesVectors` adds the freedom of `LayoutRules::Relaxed` to other rules.
  LayoutChecker(const Module& m, LayoutRules rules, bool relaxesVectors);

  // The type may lack decorations, but must otherwise be valid.
  std::optional<LayoutFault> check(Id type);

 private:
  struct Matrices {
    uint32_t stride = 0;
    bool isRowMajor = false;
  };
  struct Shape {
    uint64_t extent = 0;  // Without the padding at the end.
    uint32_t alignment = 1;
  };

  Shape shapeOf(Id type, Matrices matrices);
  Shape structShape(Id type);
  uint32_t vectorAlignment(Id component, uint32_t count);
  uint32_t aggregateAlignment(uint32_t alignment) const;
  std::vector<Matrices> matricesOf(Id structType) const;
  void checkStruct(Id type, uint64_t start);
  void checkPart(Id type, Matrices matrices, uint64_t start, Id owner, uint32_t member);
  void checkArray(Id type, Matrices matrices, uint64_t start, Id owner, uint32_t member);
  void blame(Id owner, uint32_t member, std::string_view problem);

  const Module& m_;
  Layout layout_;
  LayoutRules rules_;
  bool relaxesVectors_;
  IdHashMap<Shape> structShapes_;
  // For each struct and array, the places within 16 bytes at which it was found sound.
  IdHashMap<uint16_t> soundAt_;
  std::optional<LayoutFault> fault_;
};

struct BlockVerdict {
  std::optional<LayoutFault> fault;  // Under the rules that every device has.
  std::string_view feature;          // The device feature that allows the layout, if one does.
};

class BlockLayouts {
 public:
  // Vulkan has relaxed layout from version 1.1 on.
  BlockLayouts(const Module& m, bool hasRelaxedLayout);

  // Of the type that `laidOutTypeOf` gives. Without one, there is no fault.
  BlockVerdict judge(Id global);

 private:
  const Module& m_;
  LayoutChecker uniform_, storage_, scalar_;
};

// The block that a variable holds, or the pointee of a type of device addresses; else none.
Id laidOutTypeOf(const Module& m, Id global);
// Whether it is a Block or a BufferBlock.
bool isBlock(const Module& m, Id type);
// Whether memory of this class is laid out by decorations in a shader.
bool isExplicitlyLaidOut(StorageClass storage);

}  // namespace spirula
