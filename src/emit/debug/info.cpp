#include "emit/debug/info.h"

namespace spirula::debug {

bool Info::isType(Ref ref) const {
  if (ref == 0) return false;
  const Kind kind = (*this)[ref].kind;
  return kind >= Kind::Basic && kind <= Kind::Composite && kind != Kind::Enumerator;
}

Ref Info::file(std::string_view name, std::string_view text) {
  if (const auto known = files_.find(name); known != files_.end()) return known->second;
  if (const auto offer = texts_.find(name); offer != texts_.end()) text = offer->second;
  return files_[std::string(name)] = add({Kind::File, std::string(name), std::string(text)});
}

Ref Info::call(uint32_t line, Ref scope, Ref outer) {
  Ref& known = calls_[{line, scope, outer}];
  if (known == 0) known = add({.kind = Kind::Call, .line = line, .scope = scope, .type = outer});
  return known;
}

uint32_t Info::addSite(Site site) {
  const auto [entry, isNew] =
      knownSites_.try_emplace({site.scope, site.call, site.variables}, sites_.size());
  if (isNew) sites_.push_back(std::move(site));
  return entry->second;
}

Ref Info::functionOf(Ref ref) const {
  while (ref != 0 && !is(ref, Kind::Function)) ref = (*this)[ref].scope;
  return ref;
}

Ref Info::underlying(Ref type) const {
  while (is(type, Kind::Typedef) || is(type, Kind::Qualified)) type = (*this)[type].type;
  return type;
}

}  // namespace spirula::debug
