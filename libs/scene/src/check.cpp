#include "galley/scene/check.hpp"

#include <algorithm>
#include <set>

#include "asset_store.hpp"
#include "built_ins.hpp"
#include "galley/core/lens_fault.hpp"
#include "galley/scene/codes.hpp"
#include "keys.hpp"

namespace galley::scene {
namespace {

using detail::AssetStore;
using format::Value;
using format::ValueKind;

/// Reads values with the code that loads them, into objects that are thrown away. The server has no assets and is never
/// updated: its handles only carry their kinds.
class Checker {
public:
    Checker(const format::Scene& file, runtime::Server& server, Diagnostics& diagnostics)
        : file_(file), library_(server), diagnostics_(diagnostics) {
        for (const format::SceneAsset& asset : file.assets()) handles_.push_back(server.load(asset.kind, AssetId{}));
        // What is inside an instance is not known here, so every address counts as found.
        targets_ = {.assets = handles_, .entity = [this](std::string_view /*address*/) { return scratch_; }};
    }

    Result<> run() {
        for (const format::SceneAsset& asset : file_.assets()) {
            if (asset.recipe != no_index) check_recipe(asset);
        }
        for (const format::SceneEntity& entity : file_.entities()) {
            const Value object = file_.value(entity.value);
            check_components(object, {.entity = entity.id});
            const std::optional<Value> overrides = object.find(keys::overrides);
            if (!overrides) continue;
            for (const Value& target : *overrides) {
                check_components(target, {.entity = entity.id, .member = target.key()});
            }
        }
        if (!first_error_) return {};
        if (error_count_ > 1) first_error_->message += formatted(" (and {} more)", error_count_ - 1);
        return std::unexpected(*first_error_);
    }

private:
    struct Address {
        EntityId entity{};
        std::string_view member{};

        [[nodiscard]] std::string path() const {
            return formatted("entity '{}{}{}'", to_string(entity), member.empty() ? "" : "/", member);
        }
    };

    void check_recipe(const format::SceneAsset& asset) {
        const Value recipe = file_.value(asset.recipe);
        const auto& factories = AssetStore::of(library_).factories;
        const auto factory = std::ranges::find(factories, recipe.key(), &AssetStore::Factory::name);
        if (factory == factories.end()) return;
        Result<> checked = fail(codes::bad_recipe, "'{}' makes a {}", factory->name, to_string(factory->kind));
        // The failure keeps the factory from running, which for a large shape takes a second.
        const auto read_only = [&](void* object) -> Result<> {
            checked = detail::read_value(factory->type, object, recipe, targets_).and_then([&] {
                return detail::check_built_in_recipe(factory->id, object);
            });
            return std::unexpected(Error{});
        };
        if (factory->kind == asset.kind) std::ignore = factory->make(read_only);
        if (!checked) note_error(checked.error().within(formatted("{} '{}'", to_string(asset.kind), asset.name)));
    }

    void check_components(const Value& object, const Address& address) {
        const std::span<const ComponentType> types = library_.components();
        for (const Value& component : object) {
            const auto type = std::ranges::find(types, component.key(), &ComponentType::name);
            if (type == types.end() || component.kind() != ValueKind::object) continue;
            const auto read_fields = [&](void* edited) {
                for (const Value& value : component) {
                    const Field* const field = detail::find_field(type->type, value.key());
                    const Result<> read = field ? detail::read_value(field->type, field->in(edited), value, targets_)
                                                : detail::no_such_field(type->type);
                    if (!read) complain(address, read.error().within(formatted("{}.{}", type->name, value.key())));
                }
                // An override has only some of the fields.
                if (type->id == entt::type_hash<Camera>::value() && address.member.empty()) {
                    check_lens(*static_cast<const Camera*>(edited), address);
                }
            };
            type->put(type->pool(registry_), scratch_, type->type.initial.get(), std::cref(read_fields));
        }
    }

    /// Such a camera loads, and a game may mend it before it draws.
    void check_lens(const Camera& camera, const Address& address) {
        const std::optional<LensFault> fault = first_fault(camera);
        if (!fault) return;
        warn(diagnostics_, codes::wrong_type, "{}: Camera.{}", address.path(), fault->message);
    }

    /// What is unknown is said once, not for each entity that has it.
    void complain(const Address& address, const Error& error) {
        const Error placed = error.within(address.path());
        if (error.code != codes::unknown) {
            note_error(placed);
        } else if (unknown_.insert(error.message).second) {
            detail::report(diagnostics_, Severity::warning, placed);
        }
    }

    void note_error(const Error& error) {
        if (error_count_++ == 0) first_error_ = error;
    }

    const format::Scene& file_;
    Library library_;
    Diagnostics& diagnostics_;
    std::vector<runtime::AnyHandle> handles_;
    entt::registry registry_;
    Entity scratch_ = registry_.create();
    detail::Targets targets_;
    std::set<std::string> unknown_;
    std::optional<Error> first_error_;
    std::size_t error_count_ = 0;
};

}  // namespace

Result<> check(const format::Scene& file, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(runtime::Server server, runtime::Server::open({}));
    return Checker(file, server, diagnostics).run();
}

}  // namespace galley::scene
