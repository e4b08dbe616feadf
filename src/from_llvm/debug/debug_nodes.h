// LLVM's debug metadata as `debug::Info`. What is malformed, or has no form there, is passed over.
#pragma once

#include <map>

#include "emit/debug/info.h"
#include "from_llvm/bitcode/bitcode.h"

namespace spirula::from_llvm {

class DebugNodes {
 public:
  // Needs: no function has been read yet.
  DebugNodes(const Bitcode& bitcode, debug::Info& info);

  // A function's own metadata is numbered anew for each.
  void enterFunction() { refs_.erase(refs_.upper_bound(moduleNodes_), refs_.end()); }

  // Each gives none for metadata of another kind.
  debug::Ref ofKind(MetadataRef metadata, debug::Kind kind);
  debug::Ref scope(MetadataRef metadata);
  // The variables that the functions so far keep although no code is left of them.
  void readRetained();

 private:
  debug::Ref node(MetadataRef metadata);
  debug::Ref type(MetadataRef metadata);
  debug::Ref read(MetadataRef metadata, Record record);
  debug::Ref readDerived(Record record);
  debug::Ref readComposite(MetadataRef metadata, Record record);
  debug::Ref readArray(Record record);
  debug::Ref readFunction(MetadataRef metadata, Record record);
  debug::Ref readPlaced(Record record);
  debug::Node head(debug::Kind kind, Record record);
  std::string string(MetadataRef metadata) const;
  uint64_t size(Record record, size_t index, uint64_t flag) const;

  const Bitcode& bitcode_;
  const Metadata& metadata_;
  debug::Info& info_;
  size_t moduleNodes_;
  std::map<MetadataRef, debug::Ref> refs_;
  std::vector<MetadataRef> retained_;
  unsigned depth_ = 0;
};

}  // namespace spirula::from_llvm
