#include "galley/gpu/device.hpp"

#include <vk_mem_alloc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>
#include <vector>

#include "adapter.hpp"
#include "command_supply.hpp"
#include "galley/gpu/bindless.hpp"
#include "galley/gpu/buffer.hpp"
#include "galley/gpu/codes.hpp"

namespace galley::gpu {
namespace {

constexpr std::size_t smallest_staging_bytes = 1 << 20;
constexpr std::size_t most_staging_bytes = 64 << 20;

struct Staging {
    Buffer buffer;
    std::size_t used_bytes = 0;
};

struct Retired {
    Ticket ticket;
    Garbage garbage;
};

VkSemaphoreSubmitInfo at_any_stage(VkSemaphore semaphore, std::uint64_t value = 0) {
    return {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
            .semaphore = semaphore,
            .value = value,
            .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

}  // namespace

bool validation_requested() {
    const char* const value = std::getenv("GALLEY_VULKAN_VALIDATION");  // NOLINT(concurrency-mt-unsafe): never set here
    return value != nullptr && std::string_view(value) == "1";
}

struct Device::State {
    Instance instance;
    Adapter adapter;
    VkDevice device = VK_NULL_HANDLE;
    bool owns_device = false;
    VkQueue queue = VK_NULL_HANDLE;
    VmaAllocator allocator = nullptr;
    VkSemaphore timeline = VK_NULL_HANDLE;
    std::unique_ptr<Bindless> bindless;

    std::unique_ptr<CommandSupply> supply;
    /// What the next submission holds so far.
    std::vector<VkCommandBufferSubmitInfo> queued;
    std::array<Staging, submissions_in_flight + 1> stagings;
    Ticket open_ticket = 1;
    /// The newest that is known to have finished.
    Ticket reached = 0;
    Result<> status;
    std::size_t staged_bytes = 0;
    /// What `limit_staging` last submitted.
    Ticket last_load = 0;
    /// Oldest first.
    std::vector<Retired> retired;
    std::uint64_t turnover = 0;
    std::uint64_t wait_count = 0;
    /// What the next submission waits for.
    std::vector<VkSemaphoreSubmitInfo> awaited;

    Staging& staging() { return stagings[open_ticket % stagings.size()]; }
    Result<> create_device(bool presents);
    void load_functions();
    Result<> create_allocator();
    Result<> create_timeline();
    void enqueue(VkCommandBuffer buffer);
    Result<> close_commands();
    Result<> send(VkSemaphore done);
    Result<> await(Ticket ticket);

    /// Passes a result on, and if it is a failure ends the device with it.
    Result<> vital(Result<> result) {
        if (!result) status = result;
        return result;
    }
};

Result<> Device::State::create_device(bool presents) {
    Features features;
    features.enable_required();
    const float priority = 1.0f;
    const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                             .queueFamilyIndex = adapter.queue_family,
                                             .queueCount = 1,
                                             .pQueuePriorities = &priority};
    const char* const swap_chains = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = features.chain(),
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue_info,
                                  .enabledExtensionCount = presents ? 1u : 0u,
                                  .ppEnabledExtensionNames = &swap_chains};
    VkDevice made = VK_NULL_HANDLE;
    GALLEY_TRY(check(instance.vk.vkCreateDevice(adapter.handle, &info, nullptr, &made), "open " + adapter.info.name));
    device = made;
    owns_device = true;
    load_functions();
    instance.vk.vkGetDeviceQueue(device, adapter.queue_family, 0, &queue);
    return {};
}

void Device::State::load_functions() {
    Functions& vk = instance.vk;
#define GALLEY_LOAD(name) vk.name = reinterpret_cast<PFN_##name>(vk.vkGetDeviceProcAddr(device, #name));
    GALLEY_VULKAN_DEVICE_FUNCTIONS(GALLEY_LOAD)
#undef GALLEY_LOAD
}

Result<> Device::State::create_allocator() {
    const Functions& vk = instance.vk;
    const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = vk.vkGetInstanceProcAddr,
                                       .vkGetDeviceProcAddr = vk.vkGetDeviceProcAddr};
    const VmaAllocatorCreateInfo allocator_info{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT,
                                                .physicalDevice = adapter.handle,
                                                .device = device,
                                                .pVulkanFunctions = &functions,
                                                .instance = instance.handle(),
                                                .vulkanApiVersion = VK_API_VERSION_1_3};
    return check(vmaCreateAllocator(&allocator_info, &allocator), "create the memory allocator");
}

Result<> Device::State::create_timeline() {
    const Functions& vk = instance.vk;
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    VkSemaphore made = VK_NULL_HANDLE;
    GALLEY_TRY(check(vk.vkCreateSemaphore(device, &semaphore, nullptr, &made), "create a semaphore"));
    timeline = made;
    return {};
}

void Device::State::enqueue(VkCommandBuffer buffer) {
    queued.push_back({.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = buffer});
}

Result<> Device::State::close_commands() {
    if (supply->is_used()) {
        GALLEY_TRY_ASSIGN(VkCommandBuffer buffer, supply->close());
        enqueue(buffer);
    }
    return {};
}

Result<> Device::State::send(VkSemaphore done) {
    const Functions& vk = instance.vk;
    GALLEY_TRY(close_commands());
    const std::array signals{at_any_stage(timeline, open_ticket), at_any_stage(done)};
    const VkSubmitInfo2 submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                   .waitSemaphoreInfoCount = static_cast<std::uint32_t>(awaited.size()),
                                   .pWaitSemaphoreInfos = awaited.data(),
                                   .commandBufferInfoCount = static_cast<std::uint32_t>(queued.size()),
                                   .pCommandBufferInfos = queued.data(),
                                   .signalSemaphoreInfoCount = done != VK_NULL_HANDLE ? 2u : 1u,
                                   .pSignalSemaphoreInfos = signals.data()};
    GALLEY_TRY(check(vk.vkQueueSubmit2(queue, 1, &submission, VK_NULL_HANDLE), "submit commands"));
    awaited.clear();
    queued.clear();
    ++open_ticket;
    staging().used_bytes = staged_bytes = 0;
    return {};
}

Result<> Device::State::await(Ticket ticket) {
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &timeline,
                                   .pValues = &ticket};
    ++wait_count;
    GALLEY_TRY(check(instance.vk.vkWaitSemaphores(device, &info, std::numeric_limits<std::uint64_t>::max()),
                     "finish the GPU's work"));
    reached = ticket;
    return {};
}

Device::Device() : state_(std::make_unique<State>()) {}

Result<std::unique_ptr<Device>> Device::create(const DeviceOptions& options) {
    std::unique_ptr<Device> device(new Device);
    State& state = *device->state_;
    GALLEY_TRY(state.instance.create(options));
    GALLEY_TRY_ASSIGN(state.adapter, choose_adapter(state.instance, options.window_system));
    GALLEY_TRY(state.create_device(!options.window_system.extensions.empty()));
    GALLEY_TRY(device->start());
    return device;
}

Result<std::unique_ptr<Device>> Device::adopt(const ExistingDevice& existing) {
    if (existing.get_address == nullptr || existing.instance == VK_NULL_HANDLE || existing.physical == VK_NULL_HANDLE ||
        existing.device == VK_NULL_HANDLE || existing.queue == VK_NULL_HANDLE) {
        return fail(codes::no_device, "an existing device needs get_address, instance, physical, device and queue");
    }
    if (const std::string missing = existing.features.missing(); !missing.empty()) {
        return fail(codes::no_device, "the device was made without {}; see gpu::Features::enable_required", missing);
    }
    std::unique_ptr<Device> device(new Device);
    State& state = *device->state_;
    state.instance.adopt(existing.get_address, existing.instance);
    if (state.instance.vk.vkGetDeviceProcAddr(existing.device, "vkQueueSubmit2") == nullptr) {
        return fail(codes::no_device, "the device lacks Vulkan 1.3; set VkApplicationInfo::apiVersion to 1.3 or later");
    }
    state.device = existing.device;
    state.queue = existing.queue;
    state.load_functions();
    GALLEY_TRY_ASSIGN(state.adapter, examine(state.instance, existing.physical, {}, existing.queue_family));
    GALLEY_TRY(device->start());
    return device;
}

Result<> Device::start() {
    GALLEY_TRY(state_->create_allocator());
    GALLEY_TRY(state_->create_timeline());
    state_->bindless = std::make_unique<Bindless>(*this);
    GALLEY_TRY(state_->bindless->create());
    state_->supply = std::make_unique<CommandSupply>(*this);
    return state_->supply->open();
}

Device::~Device() {
    if (!handle()) return;
    // An engine's other queues are not Galley's to touch. Either wait fails only when nothing runs any more.
    if (state_->owns_device) {
        vk().vkDeviceWaitIdle(handle());
    } else if (open_ticket() > 1) {
        std::ignore = state_->await(open_ticket() - 1);
    }
    for (Staging& staging : state_->stagings) staging.buffer = {};
    state_->supply.reset();
    collect_garbage(std::numeric_limits<Ticket>::max());
    state_->bindless.reset();
    vk().vkDestroySemaphore(handle(), state_->timeline, nullptr);
    vmaDestroyAllocator(allocator());
    if (state_->owns_device) vk().vkDestroyDevice(handle(), nullptr);
}

const DeviceInfo& Device::info() const {
    return state_->adapter.info;
}
bool Device::supports(VkFormat format, VkFormatFeatureFlags2 features) const {
    return (format_features(vk(), physical(), format) & features) == features;
}
const Functions& Device::vk() const {
    return state_->instance.vk;
}
VkDevice Device::handle() const {
    return state_->device;
}
VkPhysicalDevice Device::physical() const {
    return state_->adapter.handle;
}
VkInstance Device::instance() const {
    return state_->instance.handle();
}
VkQueue Device::queue() const {
    return state_->queue;
}
std::uint32_t Device::queue_family() const {
    return state_->adapter.queue_family;
}
VmaAllocator Device::allocator() const {
    return state_->allocator;
}
Bindless& Device::bindless() {
    return *state_->bindless;
}
Result<> Device::status() const {
    return state_->status;
}
std::uint64_t Device::turnover() const {
    return state_->turnover;
}
VkCommandBuffer Device::commands() const {
    return state_->supply->use();
}
Ticket Device::open_ticket() const {
    return state_->open_ticket;
}
std::uint64_t Device::wait_count() const {
    return state_->wait_count;
}

void Device::barrier() {
    if (state_->status) record_barrier(vk(), commands(), VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
}

Result<Staged> Device::stage(std::size_t size) {
    GALLEY_TRY(status());
    Staging& open = state_->staging();
    const std::size_t padded = (size + 15) & ~std::size_t{15};
    if (open.used_bytes + padded > open.buffer.size()) {
        // Room for all that this submission has staged, so that the next one like it fits in one buffer.
        const std::size_t room =
            std::clamp(std::bit_ceil(state_->staged_bytes + padded), smallest_staging_bytes, most_staging_bytes);
        GALLEY_TRY_ASSIGN(open.buffer, Buffer::create(*this, std::max(room, padded), Memory::upload));
        open.used_bytes = 0;
    }
    const std::size_t offset = std::exchange(open.used_bytes, open.used_bytes + padded);
    state_->staged_bytes += padded;
    return Staged{.bytes = open.buffer.mapped().subspan(offset, size),
                  .buffer = open.buffer.handle(),
                  .offset = offset,
                  .address = open.buffer.address() + offset};
}

Result<> Device::limit_staging() {
    if (state_->staged_bytes + staged_piece_bytes <= most_staging_bytes) return status();
    GALLEY_TRY_ASSIGN(const Ticket ticket, submit());
    return wait(std::exchange(state_->last_load, ticket));
}

void Device::retire(const Garbage& garbage) {
    ++state_->turnover;
    state_->retired.push_back({.ticket = state_->open_ticket, .garbage = garbage});
}

void Device::collect_garbage(Ticket finished) {
    std::vector<Retired>& retired = state_->retired;
    const auto end = std::ranges::upper_bound(retired, finished, {}, &Retired::ticket);
    for (const auto& [ticket, garbage] : std::span(retired.begin(), end)) {
        state_->bindless->release(garbage.sampled_index, garbage.storage_index);
        vk().vkDestroyCommandPool(handle(), garbage.commands, nullptr);
        vk().vkDestroyImageView(handle(), garbage.view, nullptr);
        vk().vkDestroyPipeline(handle(), garbage.pipeline, nullptr);
        vk().vkDestroyQueryPool(handle(), garbage.queries, nullptr);
        vmaDestroyImage(allocator(), garbage.image, nullptr);
        vmaDestroyBuffer(allocator(), garbage.buffer, garbage.memory);
    }
    if (end != retired.begin()) ++state_->turnover;
    retired.erase(retired.begin(), end);
}

Result<> Device::run(std::span<const VkCommandBuffer> recorded) {
    GALLEY_TRY(status());
    // First what is likeliest to fail, while that still loses nothing.
    if (state_->supply->is_used()) GALLEY_TRY(state_->supply->reserve());
    GALLEY_TRY(state_->vital(state_->close_commands()));
    for (VkCommandBuffer buffer : recorded) state_->enqueue(buffer);
    return state_->vital(state_->supply->open());
}

void Device::run_after(VkSemaphore semaphore) {
    state_->awaited.push_back(at_any_stage(semaphore));
}

Result<Ticket> Device::submit(VkSemaphore done) {
    GALLEY_TRY(status());
    if (state_->supply->is_used()) GALLEY_TRY(state_->supply->reserve());
    const Ticket ticket = open_ticket();
    // Only loading stages this much, so the memory is given back.
    if (Buffer& staging = state_->staging().buffer; staging.size() >= most_staging_bytes) staging = {};
    GALLEY_TRY(state_->vital(state_->send(done)));

    // Its staging memory is the next to be filled.
    const Ticket oldest = ticket - std::min<Ticket>(ticket, submissions_in_flight);
    if (!finished(oldest)) GALLEY_TRY(state_->vital(state_->await(oldest)));
    collect_garbage(oldest);
    GALLEY_TRY(state_->vital(state_->supply->open()));
    GALLEY_TRY(state_->instance.take_validation_error());
    return ticket;
}

bool Device::finished(Ticket ticket) const {
    if (ticket <= state_->reached) return true;
    Ticket reached = 0;
    if (vk().vkGetSemaphoreCounterValue(handle(), state_->timeline, &reached) != VK_SUCCESS) return false;
    state_->reached = std::max(state_->reached, reached);
    return ticket <= reached;
}

Result<> Device::wait(Ticket ticket) {
    GALLEY_TRY(status());
    if (ticket >= open_ticket()) {
        GALLEY_TRY_ASSIGN(ticket, submit());
    }
    if (!finished(ticket)) GALLEY_TRY(state_->vital(state_->await(ticket)));
    collect_garbage(ticket);
    return state_->instance.take_validation_error();
}

Result<> Device::finish() {
    return wait(open_ticket());
}

}  // namespace galley::gpu
