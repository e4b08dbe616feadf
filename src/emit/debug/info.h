// What a debugger must know of the source: its functions, scopes, types and variables.
//
// It lies beside the module, and the passes never see it, so it cannot change the code. The one tie
// is `Inst::line`, which every pass keeps anyway: with debug information, an OpLine has two more
// words, for a `Site` and for the OpLine of the call that we inlined (lines.h).
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace spirula::debug {

// A node's place, from 1. Zero is none: as a type it is void, and as a scope the whole program.
using Ref = uint32_t;

enum class Kind : uint8_t {
  // clang-format off
  File,
  Basic, Pointer, Qualified, Array, Vector, Typedef, Signature, Enum, Enumerator, Composite, Member,
  Function, Block,
  Local, Global,
  Call,  // A place where a function is inlined.
  // clang-format on
};

// The values of `Node::detail`, as both of SPIR-V's sets number them.
enum Encoding : uint8_t { kUnspecified, kAddress, kBoolean, kFloat, kSigned, kUnsignedChar = 7 };
enum Qualifier : uint8_t { kConst, kVolatile, kRestrict, kAtomic };
enum Tag : uint8_t { kClass, kStruct, kUnion };

// A node refers only to earlier ones, so a recursive struct points to a declaration of itself.
struct Node {
  Kind kind;
  std::string name{};
  std::string text{};  // A file's contents, or a symbol's linkage name.
  Ref file = 0;
  uint32_t line = 0, column = 0;
  Ref scope = 0;
  Ref type = 0;              // What it has, returns or is made from. For a call, the outer call.
  std::vector<Ref> parts{};  // Members, enumerators or parameter types.
  uint64_t size = 0;         // In bits, or for an array or a vector in elements.
  uint64_t value = 0;        // A member's offset in bits, or an enumerator's value.
  // An `Encoding`, a `Qualifier`, a `Tag`, a pointer's `StorageClass`, or a parameter's place
  // from 1.
  uint32_t detail = 0;
  bool isDeclaration = false;  // Of a composite.
  bool isArtificial = false;
};

// Where an instruction stands in the source.
struct Site {
  Ref scope = 0;
  Ref call = 0;  // If it was inlined before it came to us.
  // Those that live in this SPIR-V variable, or whose one value this instruction computes.
  std::vector<Ref> variables{};
};

class Info {
 public:
  Ref add(Node node) {
    nodes_.push_back(std::move(node));
    return size();
  }
  Ref size() const { return static_cast<Ref>(nodes_.size()); }
  const Node& operator[](Ref ref) const { return nodes_[ref - 1]; }
  bool is(Ref ref, Kind kind) const { return ref != 0 && (*this)[ref].kind == kind; }
  bool isType(Ref ref) const;
  bool isScope(Ref ref) const { return is(ref, Kind::Function) || is(ref, Kind::Block); }

  // One for each name. The first text that it is given counts.
  Ref file(std::string_view name, std::string_view text = {});
  Ref call(uint32_t line, Ref scope, Ref outer);
  // The contents for a file of this name, should there be one. They must outlive this.
  void offerText(std::string_view name, std::string_view text) { texts_.emplace(name, text); }

  uint32_t addSite(Site site);
  const Site& site(uint32_t index) const { return sites_[index]; }

  // The function that a scope or a variable is in; none for the whole program.
  Ref functionOf(Ref ref) const;
  // Without typedefs and qualifiers.
  Ref underlying(Ref type) const;

 private:
  std::vector<Node> nodes_;
  std::vector<Site> sites_{1};
  std::map<std::string, Ref, std::less<>> files_;
  std::map<std::string, std::string_view, std::less<>> texts_;
  std::map<std::tuple<uint32_t, Ref, Ref>, Ref> calls_;
  std::map<std::tuple<Ref, Ref, std::vector<Ref>>, uint32_t> knownSites_;
};

// How deep the readers follow types and scopes. What lies deeper is left undescribed.
inline constexpr unsigned kMaxDepth = 200;

}  // namespace spirula::debug
