/* names.c - one member of each class stands for all. */
#include "ctld/sched/names.h"

#include "common/base/hostlist.h"
#include "ctld/model/class.h"
#include "ctld/model/features.h"
#include "ctld/model/node.h"

static const char *features_of(const struct node_class *class)
{
    return class->members->config->features ? class->members->config->features : "";
}

char *names_unknown_feature(const struct cluster *cluster, const char *expression)
{
    AUTO_STRINGS struct strings names = { 0 };
    features_names(expression, &names);
    for (size_t i = 0; i < names.count; i++) {
        bool is_known = false;
        for (size_t each = 0; !is_known && each < cluster->class_count; each++)
            is_known = list_contains(features_of(cluster->classes[each]), names.items[i], strlen(names.items[i]));
        if (!is_known)
            return xstrdup(names.items[i]);
    }
    return NULL;
}

struct nearest names_nearest_feature(const struct cluster *cluster, const char *word, struct arena *arena)
{
    AUTO_STRINGS struct strings names = { 0 };
    struct nearest nearest = { word };
    for (size_t i = 0; i < cluster->class_count; i++)
        strings_split(&names, features_of(cluster->classes[i]), ",");
    hostlist_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        nearest_offer(&nearest, names.items[i]);
    nearest.name = arena_strdup(arena, nearest.name);
    return nearest;
}

void names_add_feature_hint(const struct cluster *cluster, const char *word, struct text *out)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct nearest nearest = names_nearest_feature(cluster, word, &arena);
    if (nearest.name)
        text_printf(out, "; the nearest name is %.80s", nearest.name);
}

struct nearest names_nearest_type(const struct cluster *cluster, const struct gres *asked)
{
    struct nearest nearest = { asked->type };
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct gres_list *list = &cluster->classes[i]->members->equipment.stock.list;
        for (size_t item = 0; item < list->count; item++)
            if (list->items[item].type && gres_is(&list->items[item], asked->name, NULL))
                nearest_offer(&nearest, list->items[item].type);
    }
    return nearest;
}

struct nearest names_nearest_gres(const struct cluster *cluster, const char *word)
{
    struct nearest nearest = { word };
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct gres_list *list = &cluster->classes[i]->members->equipment.stock.list;
        for (size_t item = 0; item < list->count; item++)
            nearest_offer(&nearest, list->items[item].name);
    }
    return nearest;
}

struct nearest names_nearest_license(const struct cluster *cluster, const char *word)
{
    struct nearest nearest = { word };
    for (size_t i = 0; i < cluster->config->license_list.count; i++)
        nearest_offer(&nearest, cluster->config->license_list.items[i].name);
    return nearest;
}

struct nearest names_nearest_node(const struct cluster *cluster, const char *word)
{
    struct nearest nearest = { word };
    for (size_t i = 0; i < cluster->config->node_count; i++)
        nearest_offer(&nearest, cluster->nodes[i]->name);
    return nearest;
}

struct nearest names_nearest_partition(const struct cluster *cluster, const char *word)
{
    struct nearest nearest = { word };
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        nearest_offer(&nearest, cluster->config->partitions[i].name);
    return nearest;
}
