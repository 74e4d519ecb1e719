/* survey.c - NVML is slow and may fail for a moment, so it is asked again only when gres.conf says something new. */
#include "noded/survey.h"

#include "common/base/log.h"
#include "noded/discover.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

void survey_clear(struct survey *survey)
{
    arena_clear(&survey->memory);
    free(survey->devices);
    free(survey->tmp_folder);
}

static char *describe(const struct devices *devices)
{
    struct text text = { 0 };
    text_printf(&text, "%d %s", devices->detection, devices->gpu_variables ? devices->gpu_variables : "usual");
    for (size_t i = 0; i < devices->count; i++) {
        gres_format(&text, &devices->items[i].gres);
        text_printf(&text, " %s", devices->items[i].file ? devices->items[i].file : "");
    }
    return text.data;
}

static void find_gres(struct survey *survey, const struct devices *devices)
{
    AUTO_STRINGS struct strings warnings = { 0 };
    uint64_t tmp_mib = survey->hardware.tmp_mib;
    arena_clear(&survey->memory);
    survey->hardware = survey->machine;
    SET(&survey->hardware, tmp_mib, tmp_mib);
    discover_gres(&survey->hardware, devices, &warnings, &survey->memory);
    survey->hardware.gpu_variables = arena_strdup(&survey->memory, survey->hardware.gpu_variables);
    for (size_t i = 0; i < warnings.count; i++)
        log_warning("%s", warnings.items[i]);
}

static uint64_t measure_mib(const char *folder)
{
    struct statvfs file_system;
    if (statvfs(folder, &file_system) == 0)
        return (uint64_t)file_system.f_blocks * file_system.f_frsize >> 20;
    log_warning("TmpFS=%s counts as empty: %s", folder, strerror(errno));
    return 0;
}

bool survey_update(struct survey *survey, const struct devices *devices, const char *tmp_folder)
{
    AUTO_FREE char *described = devices ? describe(devices) : xstrdup(survey->devices);
    bool has_new_devices = devices && !same_string(described, survey->devices);
    uint64_t tmp_mib = survey->hardware.tmp_mib;
    if (has_new_devices)
        find_gres(survey, devices);
    if (!same_string(tmp_folder, survey->tmp_folder))
        survey->hardware.tmp_mib = survey->machine.has_tmp_mib ? survey->machine.tmp_mib : measure_mib(tmp_folder);
    xstrset(&survey->devices, described);
    xstrset(&survey->tmp_folder, tmp_folder);
    return has_new_devices || tmp_mib != survey->hardware.tmp_mib;
}
