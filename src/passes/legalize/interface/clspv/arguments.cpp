#include "passes/legalize/interface/clspv/arguments.h"

#include <algorithm>
#include <bit>
#include <deque>

#include "ir/rewriter.h"
#include "passes/legalize/interface/parameters.h"
#include "passes/legalize/interface/prologue.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize::clspv {
namespace {

ClspvOp imageOp(const ImageFacts& image) {
  if (image.dim == Dim::Buffer) {
    return image.isStorage ? ClspvOp::ArgumentStorageTexelBuffer
                           : ClspvOp::ArgumentUniformTexelBuffer;
  }
  return image.isStorage ? ClspvOp::ArgumentStorageImage : ClspvOp::ArgumentSampledImage;
}

ClspvOp extraOp(Derivation::Kind kind) {
  if (kind == Derivation::Kind::SamplerBits) return ClspvOp::NormalizedSamplerMaskPushConstant;
  return kind == Derivation::Kind::ChannelOrder
             ? ClspvOp::ImageArgumentInfoChannelOrderPushConstant
             : ClspvOp::ImageArgumentInfoChannelDataTypePushConstant;
}

class ArgumentPlacer : Builder {
 public:
  ArgumentPlacer(Module& module, const PassContext& context, const Kernel& kernel,
                 const KernelPlaces& places, Program& program, Reflection& reflection)
      : Builder(module),
        target_(context.target),
        choices_(*context.options.clspv),
        function_(*kernel.function),
        record_(*kernel.record),
        places_(places),
        program_(program),
        reflection_(reflection),
        layout_(module),
        pushConstants_(module, context.target, StorageClass::PushConstant) {}

  Taken run() {
    program_.addTo(pushConstants_);
    emitPrologue(*this, function_, [&] {
      for (size_t index = 0; index < function_.params.size(); ++index) {
        classify(function_.params[index], record_.arguments[index]);
      }
      placeValues();
      placeExtras();
      for (const Value& value : values_) read(value);
      for (const Value& extra : extras_) read(extra);
    });
    replacements_.apply(m, function_);
    program_.readIn(function_, pushConstants_);
    function_.params = std::move(descriptors_);
    record_.arguments = std::move(descriptorRecords_);
    updateFunctionType(m, function_);
    return taken_;
  }

 private:
  struct Value {
    Id param;  // None for an extra argument that only tells the host something.
    uint32_t position = 0;
    Id type;  // As the host passes it.
    bool isAddress = false;
    Id info{};
    Derivation::Kind derivation{};
    ValueBlock* block = nullptr;
    uint32_t offset = 0;
  };

  void classify(Id param, const KernelArgument& argument) {
    loc = m[param].loc ? m[param].loc : m[function_.id].loc;
    const Id type = m.typeOf(param);
    if (const std::optional<Derivation>& from = argument.derivation) {
      extras_.push_back({param, from->position, type, false, {}, from->kind});
      return;
    }
    const uint32_t position = argument.position.value_or(0);
    const Id info = describe(argument.name, position);
    if (isDeviceAddress(m, function_.id, param)) {
      values_.push_back({param, position, intType(m, 64), true, info});
    } else if (argument.kind == ArgumentKind::LocalMemory) {
      addLocal(param, position, info);
    } else if (isShaderHandle(m, type) || pointsToMemory(m, param)) {
      addDescriptor(param, argument, info);
    } else {
      const Id data = valueTypeOf(m, target_, function_.id, param, position);
      values_.push_back({param, position, data, false, info});
    }
  }

  Id describe(const std::string& name, uint32_t position) {
    const auto all = choices_.declared.find(record_.name);
    if (all == choices_.declared.end() || position >= all->second.size()) {
      return reflection_.add(ClspvOp::ArgumentInfo, name);
    }
    const DeclaredArgument& own = all->second[position];
    return reflection_.add(ClspvOp::ArgumentInfo, name, own.typeName, own.addressQualifier,
                           own.accessQualifier, own.typeQualifiers);
  }

  void replace(Id param, Id value) {
    if (isPointer(m, m.typeOf(param))) value = emit(Op::Bitcast, m.typeOf(param), {value});
    replacements_.add(param, value);
  }

  // The host counts in the declared elements, whichever the array comes to have.
  void addLocal(Id param, uint32_t position, Id info) {
    const Id hint = pointeeHintOf(m, param), word = intType(m, 32);
    const auto size = static_cast<uint32_t>(hint ? std::max<uint64_t>(layout_.sizeOf(hint), 1) : 1);
    const uint32_t specId = unusedSpecId(places_.usedSpecIds, taken_.nextSpecId);
    taken_.nextSpecId = specId + 1;
    const Id count = m.create(Op::SpecConstant, word, {1U}, loc);
    decorate(m, count, Decoration::SpecId, {specId});
    const Id bytes = m.create(Op::SpecConstantOp, word, {Op::IMul, count, u32Constant(m, size)});
    const Id element = hint && !holdsPointer(m, hint) ? hint : word;
    const Id array = m.intern(Op::TypeArray, {}, {element, bytes});
    replace(param, addGlobalVariable(m, array, StorageClass::Workgroup, {}, loc));
    reflection_.add(ClspvOp::ArgumentWorkgroup, places_.declaration, position, specId, size, info);
  }

  Id uniformInPlaceOf(Id param) {
    const Id type = untypedPointerType(m, StorageClass::Uniform);
    const Id uniform = m.create(Op::FunctionParameter, type, {}, loc);
    if (!nameOf(m, param).empty()) setName(m, uniform, nameOf(m, param));
    const uint32_t words = std::max(choices_.maxUniformBytes / 16, 1U) * 4;
    annotate(m, uniform, Op::PointeeHint, {arrayType(m, intType(m, 32), words)});
    replace(param, uniform);
    return uniform;
  }

  void addDescriptor(Id param, const KernelArgument& argument, Id info) {
    const uint32_t position = argument.position.value_or(0);
    ClspvOp op = ClspvOp::ArgumentStorageBuffer;
    if (argument.image) {
      op = imageOp(*argument.image);
    } else if (argument.kind == ArgumentKind::Sampler) {
      op = ClspvOp::ArgumentSampler;
      samplers_.push_back(position);
    } else if (argument.kind == ArgumentKind::ConstantPointer && choices_.constantsAreUniform) {
      op = ClspvOp::ArgumentUniform;
      param = uniformInPlaceOf(param);
    }
    // Without clustering, each value before it has a binding too.
    const auto binding =
        static_cast<uint32_t>(descriptors_.size() + (choices_.clustersValues ? 0 : values_.size()));
    bind(param, binding);
    reflection_.add(op, places_.declaration, position, places_.set, binding, info);
    descriptors_.push_back(param);
    descriptorRecords_.push_back(argument);
  }

  void bind(Id holder, uint32_t binding) {
    removeDecoration(m, holder, Decoration::DescriptorSet);
    removeDecoration(m, holder, Decoration::Binding);
    decorate(m, holder, Decoration::DescriptorSet, {places_.set});
    decorate(m, holder, Decoration::Binding, {binding});
    taken_.bindings = std::max(taken_.bindings, binding + 1);
  }

  // As in OpenCL C, where a vector of three has the room of four.
  uint32_t sizeOf(Id type) {
    const uint64_t size =
        isAggregate(m, type) ? layout_.sizeOf(type) : std::bit_ceil(accessSize(m, layout_, type));
    return static_cast<uint32_t>(size);
  }

  // Returns the end of the last.
  uint32_t pack(std::span<Value> values, uint32_t start) {
    for (Value& value : values) {
      const uint32_t size = sizeOf(value.type);
      const uint32_t alignment =
          isAggregate(m, value.type) ? layout_.alignmentOf(value.type) : size;
      value.offset = static_cast<uint32_t>(alignUp(start, alignment));
      start = value.offset + size;
    }
    return start;
  }

  StorageClass chooseStorage() {
    using enum ClspvLayout::Values;
    if (choices_.values == PushConstants) return StorageClass::PushConstant;
    if (choices_.values == UniformBuffer) return StorageClass::Uniform;
    // The reflection has no way to put an address in a storage buffer.
    if (std::ranges::none_of(values_, &Value::isAddress)) return StorageClass::StorageBuffer;
    const uint64_t end =
        alignUp(pack(values_, program_.pushedBytes()), kWordBytes) + extras_.size() * kWordBytes;
    return choices_.clustersValues && end <= choices_.maxPushConstantBytes
               ? StorageClass::PushConstant
               : StorageClass::Uniform;
  }

  void placeValues() {
    addMissingSamplerMasks();
    const StorageClass storage = chooseStorage();
    if (storage == StorageClass::PushConstant) {
      valuesEnd_ = pack(values_, program_.pushedBytes());
      for (Value& value : values_) addToBlock(value, pushConstants_);
      for (const Value& value : values_) {
        reflection_.add(value.isAddress ? ClspvOp::ArgumentPointerPushConstant
                                        : ClspvOp::ArgumentPodPushConstant,
                        places_.declaration, value.position, value.offset, sizeOf(value.type),
                        value.info);
      }
      checkPushed(valuesEnd_);
    } else if (!choices_.clustersValues) {
      for (size_t index = 0; index < values_.size(); ++index) {
        const auto isBefore = [&](const KernelArgument& other) {
          return other.position < values_[index].position;
        };
        const auto binding =
            static_cast<uint32_t>(index + std::ranges::count_if(descriptorRecords_, isBefore));
        placeInBuffer({&values_[index], 1}, storage, binding);
      }
    } else if (!values_.empty()) {
      placeInBuffer(values_, storage, taken_.bindings);
    }
  }

  void placeInBuffer(std::span<Value> values, StorageClass storage, uint32_t binding) {
    valuesEnd_ = std::max(valuesEnd_, pack(values, 0));
    ValueBlock& block = buffers_.emplace_back(m, target_, storage);
    for (Value& value : values) {
      addToBlock(value, block);
      const ClspvOp op = value.isAddress                    ? ClspvOp::ArgumentPointerUniform
                         : storage == StorageClass::Uniform ? ClspvOp::ArgumentPodUniform
                                                            : ClspvOp::ArgumentPodStorageBuffer;
      reflection_.add(op, places_.declaration, value.position, places_.set, binding, value.offset,
                      sizeOf(value.type), value.info);
    }
    bind(block.variable(), binding);
  }

  void addToBlock(Value& value, ValueBlock& block) {
    value.block = &block;
    if (value.param) block.add(value.offset, value.type, nameOf(m, value.param));
  }

  // Only for a sampler with a mask does a host take the normalised coordinates that shaders make.
  void addMissingSamplerMasks() {
    for (const uint32_t position : samplers_) {
      if (std::ranges::find(extras_, position, &Value::position) != extras_.end()) continue;
      extras_.push_back({{}, position, intType(m, 32), false, {}, Derivation::Kind::SamplerBits});
    }
  }

  // clvk keeps them in the same bytes as the values, also where those go to a buffer.
  void placeExtras() {
    if (extras_.empty()) return;
    checkPushed(pack(extras_, std::max(valuesEnd_, program_.pushedBytes())));
    for (Value& extra : extras_) {
      addToBlock(extra, pushConstants_);
      reflection_.add(extraOp(extra.derivation), places_.declaration, extra.position, extra.offset,
                      kWordBytes);
    }
  }

  void checkPushed(uint32_t end) const {
    if (end <= choices_.maxPushConstantBytes) return;
    fail(m[function_.id].loc,
         "'{}' needs {} bytes of push constants, but -max-pushconstant-size is {}", record_.name,
         end, choices_.maxPushConstantBytes);
  }

  void read(const Value& value) {
    if (!value.param) return;
    const Pieces bytes = value.block->load(*this, value.offset, value.type);
    if (!value.isAddress) {
      return replace(value.param, valueOfBytes(*this, layout_, value.param, value.type, bytes));
    }
    const Id device = untypedPointerType(m, StorageClass::PhysicalStorageBuffer);
    replace(value.param,
            emit(Op::ConvertUToPtr, device, {joinPieces(*this, layout_, value.type, bytes)}));
  }

  const Target& target_;
  const ClspvLayout& choices_;
  Function& function_;
  KernelInterface& record_;
  const KernelPlaces& places_;
  Program& program_;
  Reflection& reflection_;
  Layout layout_;
  Replacements replacements_;
  ValueBlock pushConstants_;
  std::deque<ValueBlock> buffers_;
  std::vector<Value> values_, extras_;
  std::vector<Id> descriptors_;
  std::vector<KernelArgument> descriptorRecords_;
  std::vector<uint32_t> samplers_;  // Their positions.
  uint32_t valuesEnd_ = 0;
  Taken taken_;
};

}  // namespace

Taken placeArguments(Module& m, const PassContext& context, const Kernel& kernel,
                     const KernelPlaces& places, Program& program, Reflection& reflection) {
  return ArgumentPlacer(m, context, kernel, places, program, reflection).run();
}

}  // namespace spirula::legalize::clspv
