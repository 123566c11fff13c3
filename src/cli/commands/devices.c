/* kernrank devices: what was found, without opening any of it. */
#include "device/devices.h"
#include "cli/commands/commands.h"
#include "cli/printing/listing.h"

static const struct listing_column listing[] = {
    {"device", "device", -6},
    {"name", "name", -40},
    {"arch", "arch", -6},
    {"sm_count", "SMs", 3},
    {"memory_bytes", "memory", 9, LISTING_BYTES},
    {"l2_bytes", "cache", 9, LISTING_BYTES},
    {"driver", "driver", -10},
    {"cublas", "cuBLAS", -8},
    {"runtime"},
    {"nvrtc"},
    {"kind"},
    {"uuid"},
    {0},
};

static void set_if_known(json_t *object, const char *key, int64_t value) {
    json_object_set_new(object, key, value ? json_integer(value) : json_null());
}

static json_t *device_to_json(const struct device_info *device) {
    json_t *object = json_object();
    struct label number, arch;
    TEXT_FORMAT(number.text, "%lld", (long long)device->number);
    TEXT_FORMAT(arch.text, "sm_%lld", (long long)device->arch);
    listing_set_text(object, "device", device_is_cpu(device) ? "cpu" : number.text);
    listing_set_text(object, "name", device->name);
    listing_set_text(object, "kind", device->kind);
    listing_set_text(object, "arch", device->arch ? arch.text : NULL);
    set_if_known(object, "sm_count", device->sm_count);
    set_if_known(object, "memory_bytes", device->memory_bytes);
    set_if_known(object, "l2_bytes", device->l2_bytes);
    listing_set_text(object, "driver", device->driver);
    listing_set_text(object, "runtime", device->runtime);
    listing_set_text(object, "cublas", device->cublas);
    listing_set_text(object, "nvrtc", device->nvrtc);
    listing_set_text(object, "uuid", device->uuid);
    return object;
}

int command_devices(struct options *options) {
    struct error lack = {0};
    SCOPED_VEC(device_infos) found = {0};
    SCOPED(strbuf) cublas = {0};
    output_divert();
    devices_list(&found, &lack);
    listing_print_header(options->format, listing);
    for (size_t i = 0; i < found.count; i++)
        listing_print_row(options->format, listing, device_to_json(&found.items[i]));
    if (found.count < 2)
        output_notice("no GPU: %s", lack.text);
    else if (!gpus_describe_cublas(&cublas, &lack))
        output_notice("%s", lack.text);
    return EXIT_DONE;
}
