#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>

#include "run/launcher/session.h"
#include "spec/spec.h"

namespace spirula::run {
namespace {

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) fail({}, "{} failed with OpenCL error {}", call, status);
}

// Calls one of the functions that report through their last parameter.
template <typename Function, typename... Arguments>
auto create(const char* name, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto object = function(arguments..., &status);
  check(status, name);
  return object;
}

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

#define CL(name) SPIRULA_IMPORT(library_, name)
#define CHECKED(name, ...) check(CL(name)(__VA_ARGS__), #name)
#define CREATED(name, ...) create(#name, CL(name), __VA_ARGS__)

class OpenClSession final : public Session {
 public:
  OpenClSession() {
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
    for (cl_device_id device : devices_) {
      const bool takesSpirv = !text(device, CL_DEVICE_IL_VERSION).empty();
      names.push_back(fmt::format("{} ({}{})", text(device, CL_DEVICE_NAME),
                                  text(device, CL_DEVICE_VERSION),
                                  takesSpirv ? "" : "; no SPIR-V"));
    }
    return names;
  }

  void prepare(size_t device, const Launch& launch) override {
    device_ = devices_[device];
    checkDevice(launch);
    context_ = CREATED(clCreateContext, nullptr, 1U, &device_, nullptr, nullptr);
    queue_ = CREATED(clCreateCommandQueueWithProperties, context_, device_, nullptr);
    kernel_ = CREATED(clCreateKernel, build(launch), launch.entryPoint.c_str());
    for (const Slot& slot : launch.slots) setArgument(slot);
    for (size_t axis = 0; axis < 3; ++axis) {
      local_[axis] = launch.local[axis];
      global_[axis] = local_[axis] * launch.groups[axis];
    }
    dimensions_ = launch.dimensions;
    // With this extension, a driver that has built the kernel gives it the size that it declares.
    const bool isPromised =
        launch.hasSubgroupSizeMode && hasExtension("cl_intel_required_subgroup_size");
    if (launch.subgroupSize != 0 && !isPromised) checkSubgroupSize(launch.subgroupSize);
  }

  void upload(size_t slot, const Bytes& bytes) override {
    CHECKED(clEnqueueWriteBuffer, queue_, buffers_[slot], CL_TRUE, 0, bytes.size(), bytes.data(), 0,
            nullptr, nullptr);
  }

  void dispatchAndWait() override {
    CHECKED(clEnqueueNDRangeKernel, queue_, kernel_, dimensions_, nullptr, global_.data(),
            local_.data(), 0, nullptr, nullptr);
    CHECKED(clFinish, queue_);
  }

  void download(size_t slot, Bytes& bytes) override {
    CHECKED(clEnqueueReadBuffer, queue_, buffers_[slot], CL_TRUE, 0, bytes.size(), bytes.data(), 0,
            nullptr, nullptr);
  }

 private:
  std::string text(cl_device_id device, cl_device_info item) const {
    return queryText([&](size_t size, void* buffer, size_t* needed) {
      return CL(clGetDeviceInfo)(device, item, size, buffer, needed);
    });
  }

  template <typename T>
  T number(cl_device_info item) const {
    T value{};
    CHECKED(clGetDeviceInfo, device_, item, sizeof value, &value, nullptr);
    return value;
  }

  void checkDevice(const Launch& launch) const {
    const std::string versions = text(device_, CL_DEVICE_IL_VERSION);
    if (versions.empty()) {
      fail({}, "the OpenCL device '{}' takes no SPIR-V; choose another with --device",
           text(device_, CL_DEVICE_NAME));
    }
    checkLimit("the number of work-items in a workgroup",
               uint64_t{launch.local[0]} * launch.local[1] * launch.local[2],
               number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
    checkLimit("the size of local memory", launch.workgroupBytes,
               number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
    for (const reflect::DeviceNeed& need : launch.needs) {
      if (need.kind != reflect::DeviceNeed::Kind::Property || offers(need)) continue;
      fail({}, "the OpenCL device '{}' lacks {}, for {}", text(device_, CL_DEVICE_NAME), need.name,
           need.neededBy);
    }
  }

  bool offers(const reflect::DeviceNeed& need) const {
    switch (need.kind) {
    case reflect::DeviceNeed::Kind::Property: return keepsDenormals(need.name);
    case reflect::DeviceNeed::Kind::Feature: return hasFeature(need.name);
    default: return hasExtension(need.name);
    }
  }

  bool hasExtension(const std::string& name) const {
    return (text(device_, CL_DEVICE_EXTENSIONS) + ' ').find(name + ' ') != std::string::npos;
  }

  bool keepsDenormals(std::string_view property) const {
    const cl_device_info item = property.ends_with("HALF_FP_CONFIG") ? CL_DEVICE_HALF_FP_CONFIG
                                                                     : CL_DEVICE_SINGLE_FP_CONFIG;
    cl_device_fp_config config = 0;
    CL(clGetDeviceInfo)(device_, item, sizeof config, &config, nullptr);
    return (config & CL_FP_DENORM) != 0;
  }

  // A device from before OpenCL 3.0 has no list, and no optional features.
  bool hasFeature(std::string_view name) const {
    size_t size = 0;
    if (CL(clGetDeviceInfo)(device_, CL_DEVICE_OPENCL_C_FEATURES, 0, nullptr, &size) !=
        CL_SUCCESS) {
      return true;
    }
    std::vector<cl_name_version> features(size / sizeof(cl_name_version));
    CL(clGetDeviceInfo)(device_, CL_DEVICE_OPENCL_C_FEATURES, size, features.data(), nullptr);
    return std::ranges::any_of(features, [&](const auto& feature) { return feature.name == name; });
  }

  // Only a workgroup that is smaller than the size may have smaller subgroups.
  void checkSubgroupSize(size_t wanted) const {
    size_t size = 0;
    CL(clGetKernelSubGroupInfo)(kernel_, device_, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                dimensions_ * sizeof(size_t), local_.data(), sizeof size, &size,
                                nullptr);
    if (size == wanted || size == std::min(wanted, local_[0] * local_[1] * local_[2])) return;
    fail({}, "the kernel needs subgroups of {}, but the OpenCL device '{}' gives it {}", wanted,
         text(device_, CL_DEVICE_NAME), size == 0 ? "none" : fmt::format("subgroups of {}", size));
  }

  // Drivers run more than they advertise, so what a device lacks only explains a failure.
  [[noreturn]] void refuse(const Launch& launch, const std::string& log) const {
    std::string message = fmt::format("the OpenCL device '{}' cannot build the kernel",
                                      text(device_, CL_DEVICE_NAME));
    const std::string version = versionName(launch.words[1]);
    if (text(device_, CL_DEVICE_IL_VERSION).find(version) == std::string::npos) {
      message += fmt::format("; it lacks SPIR-V {}", version);
    }
    for (const reflect::DeviceNeed& need : launch.needs) {
      if (!offers(need)) message += fmt::format("; it lacks {}, for {}", need.name, need.neededBy);
    }
    fail({}, "{}{}{}", message, log.empty() ? "" : "; its driver says:\n", log);
  }

  cl_program build(const Launch& launch) const {
    cl_int status = CL_SUCCESS;
    cl_program program = CL(clCreateProgramWithIL)(context_, launch.words.data(),
                                                   launch.words.size() * sizeof(uint32_t), &status);
    if (status != CL_SUCCESS) refuse(launch, {});
    for (const Specialization& constant : launch.specializations) {
      CHECKED(clSetProgramSpecializationConstant, program, constant.id, constant.bytes.size(),
              constant.bytes.data());
    }
    if (CL(clBuildProgram)(program, 1, &device_, "", nullptr, nullptr) != CL_SUCCESS) {
      refuse(launch, queryText([&](size_t size, void* buffer, size_t* needed) {
               return CL(clGetProgramBuildInfo)(program, device_, CL_PROGRAM_BUILD_LOG, size,
                                                buffer, needed);
             }));
    }
    return program;
  }

  void setArgument(const Slot& slot) {
    const auto index = static_cast<cl_uint>(buffers_.size());
    cl_mem& buffer = buffers_.emplace_back();
    if (slot.kind == Slot::Kind::Local) {
      CHECKED(clSetKernelArg, kernel_, index, slot.localBytes, nullptr);
    } else if (slot.kind == Slot::Kind::Value) {
      CHECKED(clSetKernelArg, kernel_, index, slot.bytes.size(), slot.bytes.data());
    } else {
      checkLimit("the size of a buffer", slot.bytes.size(),
                 number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
      buffer = CREATED(clCreateBuffer, context_, cl_mem_flags{CL_MEM_READ_WRITE}, slot.bytes.size(),
                       nullptr);
      CHECKED(clSetKernelArg, kernel_, index, sizeof(cl_mem), static_cast<const void*>(&buffer));
    }
  }

  Library library_{"libOpenCL.so.1", "OpenCL", "ocl-icd-libopencl1"};
  std::vector<cl_device_id> devices_;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  std::vector<cl_mem> buffers_;
  std::array<size_t, 3> global_{}, local_{};
  cl_uint dimensions_ = 1;
};

}  // namespace

std::unique_ptr<Session> openOpenCl() { return std::make_unique<OpenClSession>(); }

}  // namespace spirula::run
