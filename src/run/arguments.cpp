#include "run/arguments.h"

#include <algorithm>
#include <map>
#include <utility>

#include "run/image.h"
#include "run/resources.h"
#include "support/bits.h"

namespace spirula::run {
namespace {

using reflect::Argument;
using reflect::kNoType;

// Of workgroup memory that the launch sizes, where the module has no default of its own.
constexpr uint64_t kDefaultLocalBytes = 16 << 10;
// Of a uniform block's size.
constexpr uint64_t kBlockAlignment = 16;

class Binder {
 public:
  Binder(const reflect::Description& description, const reflect::EntryPoint& entry,
         Request& request, Dispatch& dispatch, Plan& plan, Diagnostics& diagnostics)
      : description_(description),
        entry_(entry),
        arguments_(entry.arguments),
        request_(request),
        dispatch_(dispatch),
        plan_(plan),
        launch_(plan.launch),
        typer_(description, request.checksArrays, diagnostics),
        diagnostics_(diagnostics) {}

  void run() {
    matchPositions();
    for (const Pointee& pointee : request_.pointees) {
      if (pointee.position < request_.values.size()) continue;
      fail({}, "there is no argument {} to hold an address", pointee.position);
    }
    for (const Argument& argument : arguments_) {
      // What is wrong with an argument need not be said again for those that derive from it.
      if (argument.derivation && diagnostics_.hasErrors()) continue;
      try {
        bind(argument);
      } catch (const Failure& failure) {
        diagnostics_.error({}, "{}: {}", titleOf(argument), failure.message);
      }
    }
    diagnostics_.abandonOnError();
  }

 private:
  // Settles which of the values each argument takes.
  void matchPositions() {
    const uint64_t given = request_.values.size();
    uint32_t declared = 0, extras = 0;
    Argument* implicit = nullptr;
    bool areBindingsPositions = !description_.isKernel;
    for (Argument& argument : arguments_) {
      if (argument.derivation) ++extras;
      if (argument.traits.isImplicit) (implicit = &argument)->position.reset();
      if (!argument.position) continue;
      declared = std::max(declared, *argument.position + 1);
      areBindingsPositions &= !argument.binding || (argument.set == 0U && argument.binding < given);
    }
    if (implicit != nullptr && given > declared) implicit->position = declared++;
    if (given == declared || (extras > 0 && closeGapBeforeSharedMemory(given, declared))) return;
    if (given > declared && description_.isKernel && given == declared + extras) {
      for (Argument& argument : arguments_) {
        if (argument.derivation) argument.position = declared++;
      }
      return;
    }
    if (given < declared || description_.isKernel) {
      fail({}, "'{}' takes {} argument{}, not {}; `spirula info` lists them",
           reflect::printable(entry_.name), declared, declared == 1 ? "" : "s", given);
    }
    // A shader may have lost the arguments that it does not use.
    for (Argument& argument : arguments_) {
      if (areBindingsPositions && argument.isPositionGuessed && argument.binding) {
        argument.position = argument.binding;
      }
    }
    diagnostics_.warning({}, "'{}' uses only some of the {} arguments",
                         reflect::printable(entry_.name), given);
  }

  // The position of MLIR's dynamic shared memory counts the extra arguments, which take no value.
  bool closeGapBeforeSharedMemory(uint64_t given, uint32_t declared) {
    const auto isLate = [&](const Argument& each) {
      return each.position && *each.position + 1 >= given;
    };
    if (given == 0 || given > declared || std::ranges::count_if(arguments_, isLate) != 1)
      return false;
    Argument& last = *std::ranges::find_if(arguments_, isLate);
    if (last.kind != ArgumentKind::LocalMemory) return false;
    last.position = given - 1;
    return true;
  }

  void bind(const Argument& argument) {
    if (argument.descriptors) fail({}, "`spirula run` cannot pass an array of descriptors");
    if (argument.traits.isAddress) return bindAddress(argument);
    switch (argument.kind) {
    case ArgumentKind::Input:
    case ArgumentKind::Output: return;
    case ArgumentKind::LocalMemory: return bindLocal(argument);
    case ArgumentKind::Sampler: return bindSampler(argument);
    case ArgumentKind::Value:
    case ArgumentKind::PushConstant: return bindValue(argument);
    case ArgumentKind::StorageBuffer:
    case ArgumentKind::UniformBuffer:
    case ArgumentKind::GlobalPointer:
    case ArgumentKind::ConstantPointer:
      return argument.offset || !argument.position ? bindValue(argument) : bindBuffer(argument);
    default:
      if (argument.image) return bindImage(argument);
      fail({}, "`spirula run` cannot pass {}",
           argument.type == kNoType ? "this" : description_.types[argument.type].spelling);
    }
  }

  Value& valueOf(const Argument& argument) {
    if (!argument.position) fail({}, "the module does not say which argument this is");
    return request_.values[*argument.position];
  }

  // Several views of one buffer share a descriptor.
  Slot* findSlot(const Argument& argument) {
    for (Slot& slot : dispatch_.slots) {
      if (argument.binding == slot.binding && argument.set.value_or(0) == slot.set) return &slot;
    }
    return nullptr;
  }

  void addSlot(const Argument& argument, Slot slot) {
    if (findSlot(argument) != nullptr) return;
    if (argument.kind == ArgumentKind::UniformBuffer) slot.kind = Slot::Kind::UniformBuffer;
    slot.set = argument.set.value_or(0);
    slot.binding = argument.binding.value_or(0);
    dispatch_.slots.push_back(std::move(slot));
  }

  // Local memory and samplers.

  void bindLocal(const Argument& argument) {
    if (!argument.position && argument.workgroupBytes != 0) return;
    const LocalBytes usual{kDefaultLocalBytes};
    const auto* bytes = argument.position ? std::get_if<LocalBytes>(&valueOf(argument)) : &usual;
    if (bytes == nullptr) fail({}, "it is local memory, so give its size as local:BYTES");
    if (description_.isKernel) {
      dispatch_.workgroupBytes += bytes->count;
      addSlot(argument, {.kind = Slot::Kind::Local, .localBytes = bytes->count});
    } else if (argument.lengthSpecId) {
      const uint64_t size = std::max<uint64_t>(argument.size.value_or(sizeOfType(argument)), 1);
      const auto length = static_cast<uint32_t>(ceilDiv(bytes->count, size));
      dispatch_.workgroupBytes += length * size - argument.workgroupBytes;
      specialize(dispatch_.specializations, {*argument.lengthSpecId, bytesOf(length)});
    }
  }

  uint64_t sizeOfType(const Argument& argument) const {
    return argument.type == kNoType ? 0 : description_.types[argument.type].size;
  }

  void bindSampler(const Argument& argument) {
    const auto* sampler = std::get_if<SamplerBits>(&valueOf(argument));
    if (sampler == nullptr) fail({}, "it is a sampler, so give one, as in sampler:clamp,linear");
    const bool isTold = std::ranges::any_of(arguments_, [&](const Argument& other) {
      return other.derivation && other.derivation->position == argument.position;
    });
    addSlot(argument, {.kind = Slot::Kind::Sampler,
                       .samplerBits = samplerBitsFor(description_, sampler->bits, isTold)});
  }

  // Values.

  void bindValue(const Argument& argument) {
    if (!argument.position) return pass(argument, {derive(argument)});
    const Array& array = typer_.arrayFor(argument, valueOf(argument));
    typer_.checkValue(argument, array);
    Data data{array.bytes};
    if (!argument.offset && argument.type != kNoType) data.bytes.resize(sizeOfType(argument));
    insertAddresses(*argument.position, data);
    pass(argument, std::move(data));
  }

  // Puts bytes where the kernel finds a value.
  void pass(const Argument& argument, Data data) {
    if (argument.kind == ArgumentKind::Value) {
      return addSlot(argument, {.kind = Slot::Kind::Value, .value = std::move(data)});
    }
    if (argument.kind == ArgumentKind::PushConstant) {
      return place(dispatch_.pushConstants, argument.offset.value_or(0), data);
    }
    if (findSlot(argument) == nullptr) addSlot(argument, {.memory = addBuffer(launch_, {})});
    const Slot& slot = *findSlot(argument);
    if (slot.kind != Slot::Kind::Buffer && slot.kind != Slot::Kind::UniformBuffer) {
      fail({}, "it shares its binding with what is no buffer");
    }
    Launch::Memory& block = launch_.memories[slot.memory];
    place(block.contents, argument.offset.value_or(0), data);
    block.size = alignUp(block.contents.bytes.size(), kBlockAlignment);
    block.contents.bytes.resize(block.size);
  }

  Bytes derive(const Argument& argument) {
    if (!argument.derivation) fail({}, "the module does not say which argument this is");
    const Derivation what = *argument.derivation;
    const auto source = std::ranges::find(arguments_, what.position, &Argument::position);
    if (what.position >= request_.values.size()) fail({}, "there is no argument {}", what.position);
    const Value& value = request_.values[what.position];
    if (what.kind == Derivation::Kind::SamplerBits) {
      const auto* sampler = std::get_if<SamplerBits>(&value);
      if (sampler == nullptr) fail({}, "argument {} must be a sampler", what.position);
      return bytesOf(sampler->bits);
    }
    if (what.kind == Derivation::Kind::ChannelOrder || what.kind == Derivation::Kind::ChannelType) {
      const ImageLayout* image = imageAt(what.position);
      if (image == nullptr) fail({}, "argument {} must be an image", what.position);
      return bytesOf(what.kind == Derivation::Kind::ChannelOrder
                         ? static_cast<uint32_t>(image->order)
                         : static_cast<uint32_t>(channelTypes_[resultAt(what.position)->memory]));
    }
    if (const auto found = request_.layouts.find(what.position); found != request_.layouts.end()) {
      const auto& [offset, sizes, strides] = found->second;
      const int64_t number = what.kind == Derivation::Kind::Offset ? offset
                             : what.kind == Derivation::Kind::Size ? sizes.at(what.dimension)
                                                                   : strides.at(what.dimension);
      return {reinterpret_cast<const char*>(&number),
              std::min(sizeOfType(argument), sizeof number)};
    }
    const Result* result = resultAt(what.position);
    const Array* array = result != nullptr ? &result->array : std::get_if<Array>(&value);
    if (array == nullptr) fail({}, "argument {} must be an array with a shape", what.position);
    const uint64_t number =
        typer_.measure(what, source != arguments_.end() ? *source : Argument{}, *array);
    Bytes bytes = typer_.numbersFor(argument, std::to_string(number)).bytes;
    bytes.resize(sizeOfType(argument));
    return bytes;
  }

  // Buffers and images. Each is a result, which keeps the array's type and shape.

  Result* resultAt(uint32_t position) {
    const auto found = results_.find(position);
    return found != results_.end() ? &plan_.results[found->second] : nullptr;
  }

  ImageLayout* imageAt(uint32_t position) {
    const Result* result = resultAt(position);
    if (result == nullptr) return nullptr;
    std::optional<ImageLayout>& image = launch_.memories[result->memory].image;
    return image ? &*image : nullptr;
  }

  Result& sharedResult(SameAs same) {
    Result* result = resultAt(same.position);
    if (result == nullptr) fail({}, "argument {} is no earlier buffer or image", same.position);
    return *result;
  }

  // The one that the argument's value has already become, if any.
  Result* earlierResult(const Argument& argument) {
    if (const auto* same = std::get_if<SameAs>(&valueOf(argument))) {
      results_[*argument.position] =
          static_cast<size_t>(&sharedResult(*same) - plan_.results.data());
    }
    return resultAt(*argument.position);
  }

  Result& addResult(const Argument& argument, uint32_t memory, const Array& array) {
    results_[*argument.position] = plan_.results.size();
    return plan_.results.emplace_back(Result{argument.position, std::nullopt, argument.name, true,
                                             memory, Array{array.element, array.shape}});
  }

  uint32_t bufferFor(const Argument& argument) {
    Result* result = earlierResult(argument);
    if (result == nullptr) {
      Array& array = typer_.arrayFor(argument, valueOf(argument));
      Data data{std::exchange(array.bytes, {})};
      const uint32_t memory = addBuffer(launch_, {});
      addResult(argument, memory, array);
      insertAddresses(*argument.position, data);  // It may point to itself.
      fillBuffer(launch_.memories[memory], std::move(data));
      result = resultAt(*argument.position);
    }
    if (launch_.memories[result->memory].image) fail({}, "it is not an image");
    typer_.checkBuffer(argument, result->array);
    result->isReadOnly &= argument.isReadOnly;
    return result->memory;
  }

  void bindBuffer(const Argument& argument) {
    if (!std::holds_alternative<NullPointer>(valueOf(argument))) {
      return addSlot(argument, {.memory = bufferFor(argument)});
    }
    if (!description_.isKernel) {
      fail({}, "only a pointer that is a device address can be null; see --pointers addresses");
    }
    addSlot(argument, {.kind = Slot::Kind::Null});
  }

  void bindAddress(const Argument& argument) {
    const bool isNull = std::holds_alternative<NullPointer>(valueOf(argument));
    pass(argument,
         isNull ? Data{Bytes(sizeof(uint64_t), '\0')} : addressOf(launch_, bufferFor(argument)));
  }

  void insertAddresses(uint32_t position, Data& data) {
    for (Pointee& pointee : request_.pointees) {
      if (pointee.position != position) continue;
      if (!description_.isKernel && !description_.usesAddresses) {
        fail({}, "it cannot hold an address, as the module follows none");
      }
      if (data.bytes.size() < sizeof(uint64_t) ||
          pointee.offset > data.bytes.size() - sizeof(uint64_t)) {
        fail({}, "it has {} bytes, so no address fits at {}", data.bytes.size(), pointee.offset);
      }
      data.bytes.replace(pointee.offset, sizeof(uint64_t), sizeof(uint64_t), '\0');
      if (std::holds_alternative<NullPointer>(pointee.value)) continue;
      const Data address = addressOf(launch_, bufferFor(pointee));
      data.relocations.push_back({pointee.offset, address.relocations[0].memory});
    }
  }

  uint32_t bufferFor(Pointee& pointee) {
    if (const auto* same = std::get_if<SameAs>(&pointee.value)) {
      Result& result = sharedResult(*same);
      result.isReadOnly = false;
      return result.memory;
    }
    auto* array = std::get_if<Array>(&pointee.value);
    if (array == nullptr) {
      fail({}, "the address at {} needs an array with a type, as in zeros:16xf32", pointee.offset);
    }
    const uint32_t memory = addBuffer(launch_, {std::exchange(array->bytes, {})});
    plan_.results.push_back({pointee.position, pointee.offset, {}, false, memory, *array});
    return memory;
  }

  Result& addImage(const Argument& argument) {
    auto* hinted = std::get_if<HintedImage>(&valueOf(argument));
    Array* array = hinted != nullptr ? &hinted->array : std::get_if<Array>(&valueOf(argument));
    if (array == nullptr) {
      fail({}, "it is an image, so give a PNG or .npy file, or zeros such as zeros:480x640x4xu8");
    }
    ImageLayout layout =
        layoutOf(argument, *array, hinted != nullptr ? hinted->hint : ImageHint::None);
    Data texels{toTexels(std::exchange(array->bytes, {}), *array, layout)};
    channelTypes_[static_cast<uint32_t>(launch_.memories.size())] = layout.type;
    layout.type = typeToBind(argument, layout.type);
    const Allocation allocation{texels.bytes.size(), false, layout};
    launch_.memories.push_back({allocation, std::move(texels)});
    return addResult(argument, static_cast<uint32_t>(launch_.memories.size() - 1), *array);
  }

  void bindImage(const Argument& argument) {
    Result* earlier = earlierResult(argument);
    Result& result = earlier != nullptr ? *earlier : addImage(argument);
    const ImageFacts& facts = *argument.image;
    ImageLayout* image = imageAt(*argument.position);
    if (image == nullptr || image->dim != facts.dim || image->isArrayed != facts.isArrayed) {
      fail({}, "argument {} is no image of its kind", *result.position);
    }
    if (request_.checksArrays) checkTexels(argument, *image);
    const bool isWritten = facts.access != AccessQualifier::ReadOnly;
    const bool isStorage = facts.isStorage || isWritten;
    (isStorage ? image->isStorage : image->isSampled) = true;
    result.isReadOnly &= !isWritten;
    addSlot(argument, {.kind = isStorage ? Slot::Kind::StorageImage : Slot::Kind::SampledImage,
                       .memory = result.memory});
  }

  const reflect::Description& description_;
  const reflect::EntryPoint& entry_;
  std::vector<Argument> arguments_;
  Request& request_;
  Dispatch& dispatch_;
  Plan& plan_;
  Launch& launch_;
  ValueTyper typer_;
  Diagnostics& diagnostics_;
  std::map<uint32_t, size_t> results_;            // By position.
  std::map<uint32_t, ChannelType> channelTypes_;  // What a kernel is told of each image's memory.
};

}  // namespace

void bindArguments(const reflect::Description& description, const reflect::EntryPoint& entry,
                   Request& request, Dispatch& dispatch, Plan& plan, Diagnostics& diagnostics) {
  Binder(description, entry, request, dispatch, plan, diagnostics).run();
}

}  // namespace spirula::run
