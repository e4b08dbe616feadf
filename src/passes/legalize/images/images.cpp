#include "passes/legalize/images/images.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/common/numbers_only.h"
#include "passes/legalize/common/take_over.h"
#include "passes/legalize/images/handles.h"
#include "passes/legalize/images/texels.h"

namespace spirula::legalize {
namespace {

struct ImageQuery {
  view::Of<> inst;
  Id image = inst.id(0), level = inst.optionalId(1);
};

bool accessesTexel(Op op) {
  return op == Op::ImageRead || op == Op::ImageWrite || op == Op::ImageSampleExplicitLod;
}

bool isQuery(Op op) {
  return op >= Op::ImageQueryFormat && op <= Op::ImageQuerySamples && op != Op::ImageQueryLod;
}

class KernelImages {
 public:
  KernelImages(Rewriter& b, const Target& target, Function& function)
      : b_(b), m_(b.m), target_(target), function_(function), choices_(b) {}

  void run() {
    for (uint32_t index = 0; index < function_.params.size(); ++index) {
      const Id param = function_.params[index];
      if (isImageOrSampler(m_, m_.typeOf(param))) arguments_[param].position = index;
    }
    forEachInst(m_, function_, [&](Id id, const Inst& inst) {
      if (!handlesOnlyNumbers(m_, inst)) study(id, inst);
    });
    if (!hasHandles_ && arguments_.empty()) return;
    for (const Id param : function_.params) {
      if (m_.opOf(m_.typeOf(param)) == Op::TypeImage) retype(param);
    }
    const auto usesHandles = [&](Id id) {
      const Op op = m_.opOf(id);
      return accessesTexel(op) || isQuery(op) || op == Op::SampledImage || choices_.isChoice(id) ||
             (op == Op::FunctionCall && passedAt_.contains(id));
    };
    b_.rewrite(function_, usesHandles,
               [&](Id id) { return replaceInPlace(b_, id, [&] { return lower(id); }); });
    for (const auto& [key, param] : extras_) function_.params.push_back(param);
    updateFunctionType(m_, function_);
  }

 private:
  struct Argument {
    uint32_t position = 0;
    Id texel;  // A float, or an integer with or without a sign.
    bool isRead = false, isWritten = false;
  };

  void study(Id id, const Inst& inst) {
    b_.loc = inst.loc;
    if (accessesTexel(inst.op)) {
      studyAccess(TexelAccess(m_, inst));
    } else if (isQuery(inst.op)) {
      choices_.sourcesOf(ImageQuery{inst}.image);
    } else if (inst.op == Op::FunctionCall) {
      return studyCall(id);
    } else if (inst.op != Op::SampledImage && !choices_.isChoice(id)) {
      return m_.forEachId(inst, [&](Id operand) {
        const Id type = m_.typeOf(operand);
        if (isImageOrSampler(m_, type) || m_.opOf(type) == Op::TypeSampledImage) refuse(inst);
      });
    }
    hasHandles_ = true;
  }

  [[noreturn]] void refuse(const Inst& inst) const {
    if (inst.op == Op::Store || inst.op == Op::CompositeInsert ||
        inst.op == Op::CompositeConstruct) {
      fail(inst.loc, "{} cannot keep an image or a sampler in memory or in an aggregate",
           target_.name);
    }
    fail(inst.loc, "{} has no Op{} on an image or a sampler", target_.name, spec::nameOf(inst.op));
  }

  // Vulkan's type of an image says what its texels are, where OpenCL's leaves it to each access.
  void studyAccess(const TexelAccess& access) {
    const Id texel =
        isFloat(m_, access.type) ? floatType(m_, 32) : intType(m_, 32, !access.isUnsigned);
    if (access.sampler) choices_.sourcesOf(access.sampler);
    noteTexels(access.image, texel, bool(access.value));
  }

  // The inliner leaves only calls that read floats from their images.
  void studyCall(Id id) {
    const Inst& call = m_[id];
    for (uint32_t position = view::Call::kArguments; position < call.size; ++position) {
      const Op type = m_.opOf(m_.typeOf(call.id(position)));
      if (type == Op::TypeSampler || type == Op::TypeSampledImage) refuse(call);
      if (type != Op::TypeImage) continue;
      noteTexels(call.id(position), floatType(m_, 32), false);
      passedAt_[id].push_back(position);
    }
  }

  void noteTexels(Id image, Id texel, bool areWritten) {
    for (const Id source : choices_.sourcesOf(image)) {
      Argument& argument = arguments_[source];
      if (argument.texel && argument.texel != texel) {
        fail(b_.loc,
             "on {} an image holds either float, int or uint texels, but argument {} is used with "
             "two of them; pass it twice",
             target_.name, argument.position);
      }
      argument.texel = texel;
      (areWritten ? argument.isWritten : argument.isRead) = true;
    }
  }

  void retype(Id param) {
    const view::ImageType given{m_[m_.typeOf(param)]};
    const Argument argument = arguments_[param];
    if (given.dim != Dim::Dim1D && given.dim != Dim::Dim2D && given.dim != Dim::Dim3D &&
        given.dim != Dim::Buffer) {
      fail(m_[function_.id].loc, "argument {} is an image of a kind that OpenCL lacks",
           argument.position);
    }
    using enum AccessQualifier;
    const auto access =
        given.access.empty() ? ReadOnly : static_cast<AccessQualifier>(given.access.front().word);
    const bool isStorage = access != ReadOnly || argument.isWritten;
    // A depth is read as any other channel.
    m_[param].type = m_.intern(Op::TypeImage, {},
                               {argument.texel ? argument.texel : floatType(m_, 32), given.dim, 0U,
                                given.isArrayed ? 1U : 0U, given.isMultisampled ? 1U : 0U,
                                isStorage ? 2U : 1U, ImageFormat::Unknown});
    if (!isStorage) return;
    // A barrier may order the texels between the invocations of a workgroup.
    decorate(m_, param, argument.isRead ? Decoration::Coherent : Decoration::NonReadable);
  }

  Id extra(Id argument, Derivation::Kind kind) {
    const uint32_t position = arguments_[argument].position;
    Id& param = extras_[{position, kind}];
    if (!param) {
      param = m_.create(Op::FunctionParameter, intType(m_, 32), {}, m_[argument].loc);
      setName(m_, param, derivedName({kind, position}));
    }
    return param;
  }

  Id lower(Id id) {
    const Inst& inst = m_[id];
    if (choices_.isChoice(id)) {
      choices_.lowerChoice(id);
      return id;
    }
    if (inst.op == Op::SampledImage) return {};
    if (inst.op == Op::FunctionCall) {
      std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
      return lowerCall(inst, operands, *passedAt_.find(id));
    }
    if (isQuery(inst.op)) {
      return choices_.forEachSource(ImageQuery{inst}.image,
                                    [&](Id image) { return lowerQuery(inst, image); });
    }
    const TexelAccess access(m_, inst);
    return choices_.forEachSource(access.image, [&](Id image) {
      if (access.value) {
        writeTexel(b_, access, image, [&] { return extra(image, Derivation::Kind::ChannelType); });
        return Id{};
      }
      if (!access.sampler) return readTexel(b_, access, image);
      return choices_.forEachSource(access.sampler, [&](Id sampler) {
        const auto order = [&] { return extra(image, Derivation::Kind::ChannelOrder); };
        const auto settings = [&] { return extra(sampler, Derivation::Kind::SamplerBits); };
        return sampleTexel(b_, access, image, sampler, {order, settings});
      });
    });
  }

  Id lowerCall(const Inst& call, std::vector<Operand>& operands, std::span<const uint32_t> images) {
    if (images.empty()) {
      const Id result = b_.emit(call.op, call.type, operands);
      return m_.opOf(call.type) == Op::TypeVoid ? Id{} : result;
    }
    return choices_.forEachSource(call.id(images[0]), [&](Id image) {
      operands[images[0]] = image;
      return lowerCall(call, operands, images.subspan(1));
    });
  }

  Id lowerQuery(const Inst& inst, Id image) {
    const view::ImageType type{m_[m_.typeOf(image)]};
    const auto fromHost = [&](Derivation::Kind kind, uint32_t first) {
      return b_.intCast(b_.binary(Op::ISub, extra(image, kind), int64_t{first}), inst.type);
    };
    const auto countIf = [&](bool hasSeveral) {
      return b_.intCast(
          hasSeveral ? b_.emit(inst.op, intType(m_, 32), {image}) : u32Constant(m_, 1), inst.type);
    };
    switch (inst.op) {
    case Op::ImageQueryOrder: return fromHost(Derivation::Kind::ChannelOrder, kFirstChannelOrder);
    case Op::ImageQueryFormat: return fromHost(Derivation::Kind::ChannelType, kFirstChannelType);
    case Op::ImageQuerySamples: return countIf(type.isMultisampled);
    case Op::ImageQueryLevels:
      return countIf(type.sampled == 1 && type.dim != Dim::Buffer && !type.isMultisampled);
    default: break;
    }
    const Id sizes = querySize(b_, image, ImageQuery{inst}.level);
    if (laneCount(m_, m_.typeOf(sizes)) != laneCount(m_, inst.type)) {
      fail(inst.loc, "the size of this image has {} numbers", laneCount(m_, m_.typeOf(sizes)));
    }
    return b_.intCast(sizes, inst.type);
  }

  Rewriter& b_;
  Module& m_;
  const Target& target_;
  Function& function_;
  HandleChoices choices_;
  IdHashMap<Argument> arguments_;
  std::map<std::pair<uint32_t, Derivation::Kind>, Id>
      extras_;                                 // In the order in which they are passed.
  IdHashMap<std::vector<uint32_t>> passedAt_;  // By call: the operands that are images.
  bool hasHandles_ = false;
};

}  // namespace

void images(Module& m, const PassContext& context) {
  if (!context.target.isShader || (!m.mayHave(Op::TypeImage) && !m.mayHave(Op::TypeSampler)))
    return;
  Rewriter rewriter(m);
  for (Function& function : m.functions) {
    if (!function.blocks.empty()) KernelImages(rewriter, context.target, function).run();
  }
}

}  // namespace spirula::legalize
