// Buffers lie in memory that the host sees, unless they are resident. Those, and images, are
// copied through such a buffer.
#include <cstring>

#include "run/device/vulkan.h"

namespace spirula::run::vulkan {
namespace {

struct FormatRow {
  ChannelType type;
  VkFormat r, rg, rgba;
};

#define ROW(type, bits, kind)                                                          \
  {ChannelType::type, VK_FORMAT_R##bits##_##kind, VK_FORMAT_R##bits##G##bits##_##kind, \
   VK_FORMAT_R##bits##G##bits##B##bits##A##bits##_##kind}

constexpr FormatRow kFormats[] = {
    ROW(Snorm8, 8, SNORM),     ROW(Snorm16, 16, SNORM), ROW(Unorm8, 8, UNORM),
    ROW(Unorm16, 16, UNORM),   ROW(Signed8, 8, SINT),   ROW(Signed16, 16, SINT),
    ROW(Signed32, 32, SINT),   ROW(Unsigned8, 8, UINT), ROW(Unsigned16, 16, UINT),
    ROW(Unsigned32, 32, UINT), ROW(Half, 16, SFLOAT),   ROW(Float, 32, SFLOAT)};

VkFormat formatOf(const ImageLayout& image) {
  if (image.order == ChannelOrder::Bgra) return VK_FORMAT_B8G8R8A8_UNORM;
  if (image.order == ChannelOrder::Srgba) return VK_FORMAT_R8G8B8A8_SRGB;
  for (const FormatRow& row : kFormats) {
    if (row.type != image.type) continue;
    return image.order == ChannelOrder::Rgba ? row.rgba
           : image.order == ChannelOrder::Rg ? row.rg
                                             : row.r;
  }
  return VK_FORMAT_UNDEFINED;
}

VkImageViewType viewTypeOf(const ImageLayout& image) {
  if (image.dim == Dim::Dim3D) return VK_IMAGE_VIEW_TYPE_3D;
  if (image.dim == Dim::Dim2D) {
    return image.isArrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
  return image.isArrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
}

VkFlags byUse(const ImageLayout& image, VkFlags ifSampled, VkFlags ifStorage) {
  return (image.isSampled ? ifSampled : 0) | (image.isStorage ? ifStorage : 0);
}

class VulkanMemory final : public BoundMemory {
 public:
  VulkanMemory(const Context& context, const Allocation& allocation) : context_(context) {
    size = allocation.size;
    const std::optional<ImageLayout>& image = allocation.image;
    if (!image) {
      createBuffer(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                       VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                       (allocation.isAddressed ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0),
                   allocation.isResident);
    } else if (image->dim == Dim::Buffer) {
      createTexelBuffer(*image);
    } else {
      createBuffer(VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
      recordCopies(createImage(*image), *image);
    }
  }

  void write(uint64_t offset, std::string_view bytes) override {
    if (mapped_ == nullptr) {
      VulkanMemory staging(context_, {bytes.size()});
      staging.write(0, bytes);
      return copy(staging.buffer, buffer, {0, offset, bytes.size()});
    }
    std::memcpy(mapped_ + offset, bytes.data(), bytes.size());
    if (upload_ != VK_NULL_HANDLE) context_.submitAndWait(upload_);
  }

  void read(uint64_t offset, std::span<char> bytes) override {
    if (mapped_ == nullptr) {
      VulkanMemory staging(context_, {bytes.size()});
      copy(buffer, staging.buffer, {offset, 0, bytes.size()});
      return staging.read(0, bytes);
    }
    if (download_ != VK_NULL_HANDLE) context_.submitAndWait(download_);
    std::memcpy(bytes.data(), mapped_ + offset, bytes.size());
  }

  uint64_t address() const override {
    const char* name = versionOf(context_.properties) >= 12 ? "vkGetBufferDeviceAddress"
                                                            : "vkGetBufferDeviceAddressKHR";
    const auto query = reinterpret_cast<PFN_vkGetBufferDeviceAddress>(
        VK(vkGetDeviceProcAddr)(context_.device, name));
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer};
    return query(context_.device, &info);
  }

 private:
  void copy(VkBuffer from, VkBuffer to, const VkBufferCopy& range) const {
    Cleanup cleanup;
    context_.submitAndWait(context_.record(cleanup, [&](VkCommandBuffer commands) {
      VK(vkCmdCopyBuffer)(commands, from, to, 1, &range);
    }));
  }

  uint32_t findMemoryType(uint32_t allowedTypes, VkMemoryPropertyFlags wanted) const {
    VkPhysicalDeviceMemoryProperties memory;
    VK(vkGetPhysicalDeviceMemoryProperties)(context_.physical, &memory);
    for (uint32_t index = 0; index < memory.memoryTypeCount; ++index) {
      const bool fits = (memory.memoryTypes[index].propertyFlags & wanted) == wanted;
      if (fits && (allowedTypes >> index & 1) != 0) return index;
    }
    fail({}, "the device has no memory of the kind that the kernel needs");
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted,
                          bool isAddressed) {
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = isAddressed ? &flags : nullptr,
        .allocationSize = needs.size,
        .memoryTypeIndex = findMemoryType(needs.memoryTypeBits, wanted)};
    return context_.create(cleanup_, "vkAllocateMemory", VK(vkAllocateMemory), VK(vkFreeMemory),
                           info);
  }

  void createBuffer(VkBufferUsageFlags usage, bool isResident = false) {
    const VkBufferCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    buffer = CREATED(Buffer, info);
    VkMemoryRequirements needs;
    VK(vkGetBufferMemoryRequirements)(context_.device, buffer, &needs);
    VkDeviceMemory memory = allocate(
        needs,
        isResident ? VkFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}
                   : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
        (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0);
    CHECKED(vkBindBufferMemory, context_.device, buffer, memory, 0);
    if (isResident) return;
    void* mapped = nullptr;
    CHECKED(vkMapMemory, context_.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    mapped_ = static_cast<char*>(mapped);
  }

  void createTexelBuffer(const ImageLayout& image) {
    VkFormatProperties offered;
    VK(vkGetPhysicalDeviceFormatProperties)(context_.physical, formatOf(image), &offered);
    const VkFlags wanted = byUse(image, VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
                                 VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT);
    if ((offered.bufferFeatures & wanted) != wanted) refuseFormat(image);
    checkLimit("the width of an image", image.extent[0],
               context_.properties.limits.maxTexelBufferElements);
    createBuffer(byUse(image, VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT,
                       VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT));
    const VkBufferViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                      .buffer = buffer,
                                      .format = formatOf(image),
                                      .range = size};
    texels = CREATED(BufferView, info);
  }

  void checkImage(const VkImageCreateInfo& info, const ImageLayout& image) const {
    VkImageFormatProperties most;
    if (VK(vkGetPhysicalDeviceImageFormatProperties)(context_.physical, info.format, info.imageType,
                                                     info.tiling, info.usage, 0,
                                                     &most) != VK_SUCCESS) {
      refuseFormat(image);
    }
    checkLimit("the width of an image", info.extent.width, most.maxExtent.width);
    checkLimit("the height of an image", info.extent.height, most.maxExtent.height);
    checkLimit("the depth of an image", info.extent.depth, most.maxExtent.depth);
    checkLimit("the number of an image's layers", info.arrayLayers, most.maxArrayLayers);
  }

  VkImage createImage(const ImageLayout& image) {
    const VkImageCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = image.dim == Dim::Dim3D   ? VK_IMAGE_TYPE_3D
                     : image.dim == Dim::Dim2D ? VK_IMAGE_TYPE_2D
                                               : VK_IMAGE_TYPE_1D,
        .format = formatOf(image),
        .extent = {image.extent[0], image.extent[1], image.extent[2]},
        .mipLevels = 1,
        .arrayLayers = image.layers,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = byUse(image, VK_IMAGE_USAGE_SAMPLED_BIT, VK_IMAGE_USAGE_STORAGE_BIT) |
                 VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    checkImage(info, image);
    VkImage handle = CREATED(Image, info);
    VkMemoryRequirements needs;
    VK(vkGetImageMemoryRequirements)(context_.device, handle, &needs);
    CHECKED(vkBindImageMemory, context_.device, handle,
            allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, false), 0);
    const VkImageViewCreateInfo whole{
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = handle,
        .viewType = viewTypeOf(image),
        .format = info.format,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, image.layers}};
    view = CREATED(ImageView, whole);
    return handle;
  }

  // From its first upload on, the image has the general layout.
  void recordCopies(VkImage handle, const ImageLayout& image) {
    const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, image.layers},
                                .imageExtent = {image.extent[0], image.extent[1], image.extent[2]}};
    const VkImageMemoryBarrier discard{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = handle,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, image.layers}};
    upload_ = context_.record(cleanup_, [&](VkCommandBuffer commands) {
      VK(vkCmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                               VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0, nullptr, 1,
                               &discard);
      VK(vkCmdCopyBufferToImage)(commands, buffer, handle, VK_IMAGE_LAYOUT_GENERAL, 1, &all);
    });
    download_ = context_.record(cleanup_, [&](VkCommandBuffer commands) {
      VK(vkCmdCopyImageToBuffer)(commands, handle, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &all);
    });
  }

  const Context& context_;
  char* mapped_ = nullptr;
  VkCommandBuffer upload_ = VK_NULL_HANDLE, download_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<Memory> createMemory(const Context& context, const Allocation& allocation) {
  return std::make_unique<VulkanMemory>(context, allocation);
}

}  // namespace spirula::run::vulkan
