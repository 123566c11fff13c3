/* kernrank --version: the program, the libraries that it runs with, and the driver. */
#include <jansson.h>

#include "cli/commands/commands.h"
#include "config.h"
#include "device/devices.h"
#include "ui/screen/terminal.h"

#if JANSSON_VERSION_HEX < 0x020d00 /* only later ones tell their version at run time */
#define jansson_version_str() JANSSON_VERSION
#endif

static void print_cublas(const struct device_info *device) {
    SCOPED(strbuf) loaded = {0}, printable = {0};
    struct error error;
    bool ok = gpus_describe_cublas(&loaded, &error);
    text_add_printable(&printable, !ok ? error.text : loaded.length ? loaded.data : device->cublas);
    if (printable.length)
        output_printf("%s%s\n", ok ? "cuBLAS " : "", printable.data);
}

int command_version(void) {
    struct error why_no_gpu = {0};
    SCOPED_VEC(device_infos) found = {0};
    SCOPED(strbuf) toolkit = {0};
    output_divert();
    devices_list(&found, &why_no_gpu);
    gpus_describe_toolkit(&toolkit);
    output_printf("kernrank " PACKAGE_VERSION "\n%s", strbuf_text(&toolkit));
    print_cublas(&found.items[0]);
    output_printf("jansson %s\n%s\n", jansson_version_str(), terminal_library_version());
    if (found.count < 2)
        output_printf("no GPU: %s\n", why_no_gpu.text);
    else
        output_printf("driver %s\n", found.items[0].driver);
    return EXIT_DONE;
}
