#include "run/wire.h"

#include <type_traits>

#include "support/diagnostics.h"

namespace spirula::run {
namespace {

constexpr uint32_t kProtocol = 4;

// Moves values in one direction, so that one list of fields serves both.
class Wire {
 public:
  Wire(platform::Stream file, bool isSending) : file_(file), isSending_(isSending) {
    if (const auto status = file.status()) fileSize_ = status->size;
    uint32_t protocol = kProtocol;
    move(protocol);
    if (protocol != kProtocol) fail({}, "spirula and spirula-launcher are of different versions");
  }

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (move(fields), ...);
  }

 private:
  template <typename T>
  void move(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      moveBytes(&value, sizeof value);
    } else {
      uint64_t size = value.size();
      move(size);
      if (!isSending_) {
        // Each item takes at least a byte.
        if (size > fileSize_ - offset_) fail({}, "a message of spirula-launcher is damaged");
        value.resize(size);
      }
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        moveBytes(value.data(), size * sizeof(typename T::value_type));
      } else {
        for (auto& item : value) move(item);
      }
    }
  }
  void move(Data& data) { (*this)(data.bytes, data.relocations); }
  void move(Launch::Memory& memory) {
    (*this)(memory.size, memory.isAddressed, memory.image, memory.contents);
  }
  void move(Slot& slot) {
    (*this)(slot.kind, slot.set, slot.binding, slot.memory, slot.samplerBits, slot.localBytes,
            slot.value);
  }
  void move(Dispatch& dispatch) {
    (*this)(dispatch.entryPoint, dispatch.grid, dispatch.subgroupSize, dispatch.hasSubgroupSizeMode,
            dispatch.needsFullSubgroups, dispatch.workgroupBytes, dispatch.slots,
            dispatch.pushConstants, dispatch.specializations, dispatch.subgroupSizeSpecId);
  }
  void move(Specialization& constant) { (*this)(constant.id, constant.bytes); }
  void move(reflect::DeviceNeed& need) {
    (*this)(need.kind, need.name, need.neededBy, need.coreSince);
  }

  void moveBytes(void* data, size_t size) {
    auto* bytes = static_cast<char*>(data);
    if (isSending_ ? !file_.writeAt(offset_, {bytes, size})
                   : !file_.readAt(offset_, {bytes, size})) {
      broken();
    }
    offset_ += size;
  }
  [[noreturn]] static void broken() {
    fail({}, "cannot pass data between spirula and spirula-launcher: {}", platform::lastError());
  }

  platform::Stream file_;
  bool isSending_;
  size_t fileSize_ = 0, offset_ = 0;
};

void transfer(Wire wire, Launch& launch) {
  wire(launch.isOpenCl, launch.onlyListsDevices, launch.device, launch.words, launch.needs,
       launch.specializations, launch.memories, launch.constructors, launch.dispatches,
       launch.timedRuns);
}

void transfer(Wire wire, Outcome& outcome) {
  wire(outcome.devices, outcome.memories, outcome.microseconds, outcome.firstRunCpuMicroseconds);
}

}  // namespace

// Sending changes nothing.
void send(platform::Stream file, const Launch& launch) {
  transfer({file, true}, const_cast<Launch&>(launch));
}
void send(platform::Stream file, const Outcome& outcome) {
  transfer({file, true}, const_cast<Outcome&>(outcome));
}
void receive(platform::Stream file, Launch& launch) { transfer({file, false}, launch); }
void receive(platform::Stream file, Outcome& outcome) { transfer({file, false}, outcome); }

}  // namespace spirula::run
