/*
 * ranks.c - the MPI program of mpi.bats. Each rank prints "RANK/SIZE app=APPLICATION near=RANKS sum=SUM", where RANKS
 * are those that MPI takes to be on its node. Before that, as the arguments say:
 *   abort RANK CODE    that rank calls MPI_Abort
 *   exit RANK CODE     it exits without MPI_Finalize
 *   crash RANK SIGNAL  it dies of the signal
 *   stay               all make a file up-RANK, and wait to be killed
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void misbehave(const char *how, int number)
{
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, number);
    if (strcmp(how, "crash") == 0)
        raise(number);
    _exit(number);
}

static void stay(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "up-%d", rank);
    FILE *file = fopen(name, "w");
    if (file)
        fclose(file);
    for (;;)
        pause();
}

/* Ranks are digits here. */
static void list_neighbours(int rank, char digits[static 11])
{
    MPI_Comm node;
    char digit = (char)('0' + rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Allgather(&digit, 1, MPI_CHAR, digits, 1, MPI_CHAR, node);
    MPI_Comm_free(&node);
}

int main(int argc, char **argv)
{
    int rank, size, sum, *application, has_application;
    char neighbours[11] = "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &application, &has_application);
    if (size > 10)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    list_neighbours(rank, neighbours);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (argc == 4 && rank == strtol(argv[2], NULL, 10))
        misbehave(argv[1], (int)strtol(argv[3], NULL, 10));
    if (argc > 1)
        stay(rank);
    printf("%d/%d app=%d near=%s sum=%d\n", rank, size, has_application ? *application : -1, neighbours, sum);
    return MPI_Finalize();
}
