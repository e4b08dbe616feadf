#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>

#include "run/device/library.h"
#include "spec/spec.h"

namespace spirula::run {
namespace {

using reflect::DeviceNeed;

const Library& library() {
  static const Library kLoader("libOpenCL.so.1", "OpenCL", "ocl-icd-libopencl1");
  return kLoader;
}

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) fail({}, "{} failed with OpenCL error {}", call, status);
}

// Calls one of the functions that report through their last parameter.
template <typename Release, typename Function, typename... Arguments>
auto create(Cleanup& cleanup, Release release, const char* name, Function function,
            Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto object = function(arguments..., &status);
  check(status, name);
  cleanup.add([release, object] { release(object); });
  return object;
}

#define CL(name) SPIRULA_IMPORT(library(), name)
#define CHECKED(name, ...) check(CL(name)(__VA_ARGS__), #name)
// Makes an object that lives as long as `cleanup_`.
#define CREATED(type, name, ...) create(cleanup_, CL(clRelease##type), #name, CL(name), __VA_ARGS__)

// `query` takes the size, the buffer and where to put the size needed.
template <typename Query>
std::string queryText(Query query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(size, text.data(), nullptr);
  text.resize(text.find_last_not_of(std::string_view("\0 \n", 3)) + 1);
  return text;
}

struct DeviceInfo {
  cl_device_id id;

  std::string text(cl_device_info item) const {
    return queryText([&](size_t size, void* buffer, size_t* needed) {
      return CL(clGetDeviceInfo)(id, item, size, buffer, needed);
    });
  }

  // `otherwise` is for a device that is older than the query.
  template <typename T>
  T number(cl_device_info item, T otherwise = {}) const {
    CL(clGetDeviceInfo)(id, item, sizeof otherwise, &otherwise, nullptr);
    return otherwise;
  }

  std::string name() const { return text(CL_DEVICE_NAME); }

  bool offers(const DeviceNeed& need) const {
    switch (need.kind) {
    case DeviceNeed::Kind::Property: return keepsDenormals(need.name);
    case DeviceNeed::Kind::Feature: return hasFeature(need.name);
    default: return hasExtension(need.name);
    }
  }

  bool hasExtension(const std::string& extension) const {
    return (text(CL_DEVICE_EXTENSIONS) + ' ').find(extension + ' ') != std::string::npos;
  }

  bool keepsDenormals(std::string_view property) const {
    const cl_device_info item = property.ends_with("HALF_FP_CONFIG") ? CL_DEVICE_HALF_FP_CONFIG
                                                                     : CL_DEVICE_SINGLE_FP_CONFIG;
    return (number<cl_device_fp_config>(item) & CL_FP_DENORM) != 0;
  }

  // A device from before OpenCL 3.0 has no list, and no optional features.
  bool hasFeature(std::string_view wanted) const {
    size_t size = 0;
    if (CL(clGetDeviceInfo)(id, CL_DEVICE_OPENCL_C_FEATURES, 0, nullptr, &size) != CL_SUCCESS) {
      return true;
    }
    std::vector<cl_name_version> features(size / sizeof(cl_name_version));
    CL(clGetDeviceInfo)(id, CL_DEVICE_OPENCL_C_FEATURES, size, features.data(), nullptr);
    return std::ranges::any_of(features, [&](const auto& each) { return each.name == wanted; });
  }
};

// An open device.
struct Context {
  DeviceInfo device;
  std::vector<DeviceNeed> needs;
  cl_context handle = nullptr;
  cl_command_queue queue = nullptr;
};

// A buffer whose address is taken is shared virtual memory.
class OpenClMemory final : public Memory {
 public:
  OpenClMemory(const Context& context, const Allocation& allocation) : context_(context) {
    checkLimit("the size of a buffer", allocation.size,
               context.device.number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    if (allocation.isAddressed) {
      allocateShared(allocation.size);
      return;
    }
    if (!allocation.image || allocation.image->dim == Dim::Buffer) {
      object_ = CREATED(MemObject, clCreateBuffer, context.handle, cl_mem_flags{CL_MEM_READ_WRITE},
                        allocation.size, nullptr);
    }
    if (allocation.image) createImage(*allocation.image);
  }

  void write(uint64_t offset, std::string_view bytes) override {
    if (shared_ != nullptr) return copyShared(shared_ + offset, bytes.data(), bytes.size());
    if (region_[0] != 0) {
      return CHECKED(clEnqueueWriteImage, context_.queue, object_, CL_TRUE, kOrigin, region_.data(),
                     0, 0, bytes.data(), 0, nullptr, nullptr);
    }
    CHECKED(clEnqueueWriteBuffer, context_.queue, object_, CL_TRUE, offset, bytes.size(),
            bytes.data(), 0, nullptr, nullptr);
  }

  void read(uint64_t offset, std::span<char> bytes) override {
    if (shared_ != nullptr) return copyShared(bytes.data(), shared_ + offset, bytes.size());
    if (region_[0] != 0) {
      return CHECKED(clEnqueueReadImage, context_.queue, object_, CL_TRUE, kOrigin, region_.data(),
                     0, 0, bytes.data(), 0, nullptr, nullptr);
    }
    CHECKED(clEnqueueReadBuffer, context_.queue, object_, CL_TRUE, offset, bytes.size(),
            bytes.data(), 0, nullptr, nullptr);
  }

  uint64_t address() const override { return reinterpret_cast<uintptr_t>(shared_); }
  void* shared() const { return shared_; }

  void passTo(cl_kernel kernel, cl_uint index) const {
    if (shared_ != nullptr) return CHECKED(clSetKernelArgSVMPointer, kernel, index, shared_);
    CHECKED(clSetKernelArg, kernel, index, sizeof(cl_mem), static_cast<const void*>(&object_));
  }

 private:
  static constexpr size_t kOrigin[3] = {};

  void allocateShared(uint64_t size) {
    if (context_.device.number<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) == 0) {
      fail({}, "the OpenCL device '{}' has no shared virtual memory, which --address needs",
           context_.device.name());
    }
    shared_ = static_cast<char*>(CL(clSVMAlloc)(context_.handle, CL_MEM_READ_WRITE, size, 0));
    if (shared_ == nullptr) fail({}, "the OpenCL driver ran out of memory in clSVMAlloc");
    cleanup_.add([this] { CL(clSVMFree)(context_.handle, shared_); });
  }

  void copyShared(void* to, const void* from, size_t size) const {
    CHECKED(clEnqueueSVMMemcpy, context_.queue, CL_TRUE, to, from, size, 0, nullptr, nullptr);
  }

  static cl_mem_object_type typeOf(const ImageLayout& image) {
    switch (image.dim) {
    case Dim::Buffer: return CL_MEM_OBJECT_IMAGE1D_BUFFER;
    case Dim::Dim1D: return image.isArrayed ? CL_MEM_OBJECT_IMAGE1D_ARRAY : CL_MEM_OBJECT_IMAGE1D;
    case Dim::Dim2D: return image.isArrayed ? CL_MEM_OBJECT_IMAGE2D_ARRAY : CL_MEM_OBJECT_IMAGE2D;
    default: return CL_MEM_OBJECT_IMAGE3D;
    }
  }

  void createImage(const ImageLayout& image) {
    const cl_image_format format{static_cast<cl_channel_order>(image.order),
                                 static_cast<cl_channel_type>(image.type)};
    cl_image_desc shape{typeOf(image), image.extent[0], image.extent[1], image.extent[2],
                        image.layers};
    shape.buffer = object_;
    const cl_mem_flags flags = image.isStorage ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    cl_int status = CL_SUCCESS;
    object_ = CL(clCreateImage)(context_.handle, flags, &format, &shape, nullptr, &status);
    if (status == CL_IMAGE_FORMAT_NOT_SUPPORTED) refuseFormat(image);
    if (status == CL_INVALID_IMAGE_SIZE) fail({}, "an image is too large for the device");
    check(status, "clCreateImage");
    cleanup_.add([this] { CL(clReleaseMemObject)(object_); });
    std::ranges::copy(image.extent, region_.begin());
    if (image.isArrayed) region_[image.dim == Dim::Dim1D ? 1 : 2] = image.layers;
  }

  const Context& context_;
  cl_mem object_ = nullptr;
  char* shared_ = nullptr;
  std::array<size_t, 3> region_{};  // All of an image.
  Cleanup cleanup_;
};

class OpenClTask final : public Task {
 public:
  OpenClTask(const Context& context, cl_program program, const Dispatch& dispatch,
             Memories memories)
      : context_(context), dimensions_(dispatch.grid.dimensions) {
    std::ranges::copy(dispatch.grid.global, global_.begin());
    std::ranges::copy(dispatch.grid.local, local_.begin());
    std::ranges::copy(dispatch.grid.offset, offset_.begin());
    checkLimits(dispatch);
    kernel_ = CREATED(Kernel, clCreateKernel, program, dispatch.entryPoint.c_str());
    cl_uint index = 0;
    for (const Slot& slot : dispatch.slots) setArgument(index++, slot, memories);
    declareSharedMemory(memories);
    // With this extension, a driver that has built the kernel gives it the size that it declares.
    const bool isPromised = dispatch.hasSubgroupSizeMode &&
                            context.device.hasExtension("cl_intel_required_subgroup_size");
    if (dispatch.subgroupSize != 0 && !isPromised) checkSubgroupSize(dispatch.subgroupSize);
  }

  void runAndWait() override {
    CHECKED(clEnqueueNDRangeKernel, context_.queue, kernel_, dimensions_, offset_.data(),
            global_.data(), local_.data(), 0, nullptr, nullptr);
    CHECKED(clFinish, context_.queue);
  }

 private:
  void checkLimits(const Dispatch& dispatch) const {
    const DeviceInfo& device = context_.device;
    checkLimit("the number of work-items in a workgroup", dispatch.grid.workgroupSize(),
               device.number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
    checkLimit("the size of local memory", dispatch.workgroupBytes,
               device.number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
    for (size_t axis = 0; axis < 3; ++axis) {
      if (global_[axis] % local_[axis] == 0 ||
          device.number<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE) != CL_FALSE) {
        continue;
      }
      fail({},
           "the global size {} along {} is no multiple of the workgroup size {}, which the OpenCL "
           "device '{}' requires",
           global_[axis], "xyz"[axis], local_[axis], device.name());
    }
  }

  void setArgument(cl_uint index, const Slot& slot, Memories memories) {
    const auto set = [&](size_t size, const void* value) {
      CHECKED(clSetKernelArg, kernel_, index, size, value);
    };
    switch (slot.kind) {
    case Slot::Kind::Local: return set(slot.localBytes, nullptr);
    case Slot::Kind::Null: return set(sizeof(cl_mem), nullptr);
    case Slot::Kind::Value:
      return set(slot.value.bytes.size(), resolve(slot.value, memories).data());
    case Slot::Kind::Sampler: {
      cl_sampler sampler = createSampler(slot.samplerBits);
      return set(sizeof(cl_sampler), static_cast<const void*>(&sampler));
    }
    default: static_cast<const OpenClMemory&>(*memories[slot.memory]).passTo(kernel_, index);
    }
  }

  cl_sampler createSampler(uint32_t bits) {
    const cl_addressing_mode addressing = CL_ADDRESS_NONE + (bits & kAddressing) / 2;
    const cl_filter_mode filter = (bits & kLinear) != 0 ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    const cl_sampler_properties properties[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                                bits & kNormalized,
                                                CL_SAMPLER_ADDRESSING_MODE,
                                                addressing,
                                                CL_SAMPLER_FILTER_MODE,
                                                filter,
                                                0};
    return CREATED(Sampler, clCreateSamplerWithProperties, context_.handle, properties);
  }

  // A kernel may follow pointers to any of it.
  void declareSharedMemory(Memories memories) const {
    std::vector<void*> pointers;
    for (const Memory* memory : memories) {
      if (void* shared = static_cast<const OpenClMemory*>(memory)->shared()) {
        pointers.push_back(shared);
      }
    }
    if (pointers.empty()) return;
    CHECKED(clSetKernelExecInfo, kernel_, CL_KERNEL_EXEC_INFO_SVM_PTRS,
            pointers.size() * sizeof(void*), static_cast<const void*>(pointers.data()));
  }

  // Only a workgroup that is smaller than the size may have smaller subgroups.
  void checkSubgroupSize(size_t wanted) const {
    size_t size = 0;
    CL(clGetKernelSubGroupInfo)(
        kernel_, context_.device.id, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
        dimensions_ * sizeof(size_t), local_.data(), sizeof size, &size, nullptr);
    if (size == wanted || size == std::min(wanted, local_[0] * local_[1] * local_[2])) return;
    fail({}, "the kernel needs subgroups of {}, but the OpenCL device '{}' gives it {}", wanted,
         context_.device.name(), size == 0 ? "none" : fmt::format("subgroups of {}", size));
  }

  const Context& context_;
  cl_kernel kernel_ = nullptr;
  std::array<size_t, 3> global_{}, local_{}, offset_{};
  cl_uint dimensions_;
  Cleanup cleanup_;
};

class OpenClProgram final : public Program {
 public:
  OpenClProgram(const Context& context, std::span<const uint32_t> words,
                std::span<const Specialization> constants)
      : context_(context) {
    cl_int status = CL_SUCCESS;
    program_ = CL(clCreateProgramWithIL)(context.handle, words.data(), words.size_bytes(), &status);
    if (status != CL_SUCCESS) refuse(words[1], {});
    cleanup_.add([program = program_] { CL(clReleaseProgram)(program); });
    for (const Specialization& constant : constants) {
      CHECKED(clSetProgramSpecializationConstant, program_, constant.id, constant.bytes.size(),
              constant.bytes.data());
    }
    if (CL(clBuildProgram)(program_, 1, &context.device.id, "", nullptr, nullptr) != CL_SUCCESS) {
      refuse(words[1], queryText([&](size_t size, void* buffer, size_t* needed) {
               return CL(clGetProgramBuildInfo)(program_, context.device.id, CL_PROGRAM_BUILD_LOG,
                                                size, buffer, needed);
             }));
    }
  }

  std::unique_ptr<Task> prepare(const Dispatch& dispatch, Memories memories) override {
    return std::make_unique<OpenClTask>(context_, program_, dispatch, memories);
  }

 private:
  // Drivers run more than they advertise, so what a device lacks only explains a failure.
  [[noreturn]] void refuse(Version version, const std::string& log) const {
    const DeviceInfo& device = context_.device;
    std::string message =
        fmt::format("the OpenCL device '{}' cannot build the kernel", device.name());
    if (device.text(CL_DEVICE_IL_VERSION).find(versionName(version)) == std::string::npos) {
      message += fmt::format("; it lacks SPIR-V {}", versionName(version));
    }
    for (const DeviceNeed& need : context_.needs) {
      if (device.offers(need)) continue;
      message += fmt::format("; it lacks {}, for {}", need.name, need.neededBy);
    }
    fail({}, "{}{}{}", message, log.empty() ? "" : "; its driver says:\n", log);
  }

  const Context& context_;
  cl_program program_ = nullptr;
  Cleanup cleanup_;
};

class OpenClDevice final : public Device {
 public:
  OpenClDevice(DeviceInfo device, std::span<const DeviceNeed> needs)
      : context_{device, {needs.begin(), needs.end()}} {
    if (device.text(CL_DEVICE_IL_VERSION).empty()) {
      fail({}, "the OpenCL device '{}' takes no SPIR-V; choose another with --device",
           device.name());
    }
    for (const DeviceNeed& need : needs) {
      if (need.kind != DeviceNeed::Kind::Property || device.offers(need)) continue;
      fail({}, "the OpenCL device '{}' lacks {}, for {}", device.name(), need.name, need.neededBy);
    }
    context_.handle = CREATED(Context, clCreateContext, nullptr, 1U, &device.id, nullptr, nullptr);
    context_.queue = CREATED(CommandQueue, clCreateCommandQueueWithProperties, context_.handle,
                             device.id, nullptr);
  }

  std::unique_ptr<Memory> allocate(const Allocation& allocation) override {
    return std::make_unique<OpenClMemory>(context_, allocation);
  }

  std::unique_ptr<Program> load(std::span<const uint32_t> words,
                                std::span<const Specialization> constants) override {
    return std::make_unique<OpenClProgram>(context_, words, constants);
  }

 private:
  Context context_;
  Cleanup cleanup_;
};

class OpenClDriver final : public Driver {
 public:
  OpenClDriver() {
    cl_uint count = 0;
    if (CL(clGetPlatformIDs)(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
    std::vector<cl_platform_id> platforms(count);
    CHECKED(clGetPlatformIDs, count, platforms.data(), nullptr);
    for (cl_platform_id platform : platforms) {
      if (CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) {
        continue;
      }
      devices_.resize(devices_.size() + count);
      CHECKED(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count,
              devices_.data() + devices_.size() - count, nullptr);
    }
  }

  std::vector<std::string> deviceNames() override {
    std::vector<std::string> names;
    for (cl_device_id id : devices_) {
      const DeviceInfo device{id};
      const bool takesSpirv = !device.text(CL_DEVICE_IL_VERSION).empty();
      names.push_back(fmt::format("{} ({}{})", device.name(), device.text(CL_DEVICE_VERSION),
                                  takesSpirv ? "" : "; no SPIR-V"));
    }
    return names;
  }

  std::unique_ptr<Device> open(size_t device, std::span<const DeviceNeed> needs) override {
    return std::make_unique<OpenClDevice>(DeviceInfo{devices_[device]}, needs);
  }

 private:
  std::vector<cl_device_id> devices_;
};

}  // namespace

std::unique_ptr<Driver> openOpenCl() { return std::make_unique<OpenClDriver>(); }

}  // namespace spirula::run
