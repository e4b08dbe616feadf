#include "run/server/devices.h"

#include <algorithm>

#include "spec/enums.h"

namespace spirula::run {
namespace {

// An OpenCL driver holds the program-scope variables, and no call sets them back.
bool hasStateInDriver(std::span<const uint32_t> words) {
  constexpr size_t kHeaderWords = 5, kStorageWord = 3;
  for (size_t at = kHeaderWords; at + kStorageWord < words.size();
       at += std::max(words[at] >> 16, 1U)) {
    const auto op = static_cast<Op>(words[at] & 0xffff);
    if (op == Op::Function) break;
    if (op != Op::Variable && op != Op::UntypedVariableKHR) continue;
    if (static_cast<StorageClass>(words[at + kStorageWord]) == StorageClass::CrossWorkgroup) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::shared_ptr<Program> OpenDevice::load(std::span<const uint32_t> words,
                                          std::span<const Specialization> constants) {
  if (hasStateInDriver(words)) return device_->load(words, constants);
  std::string key = bytesOf(static_cast<uint32_t>(constants.size()));
  for (const auto& [id, bytes] : constants) key += bytesOf(id) + bytes;
  key.append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return programs_.obtain(key, [&] { return device_->load(words, constants); });
}

std::shared_ptr<OpenDevice> Devices::open(const std::string& wish,
                                          std::span<const reflect::DeviceNeed> needs) {
  const size_t index = chooseDevice(names_, wish);
  std::string key = std::to_string(index);
  for (const reflect::DeviceNeed& need : needs) key += ' ' + need.name;
  return devices_.obtain(key,
                         [&] { return std::make_shared<OpenDevice>(driver_->open(index, needs)); });
}

}  // namespace spirula::run
