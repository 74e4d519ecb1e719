/* job_setup.h - the cells of a JobRow that need its Setup. */
#pragma once

#include "cli/listing/columns.h"

cell_fn job_cell_folder, job_cell_comment, job_cell_admin_comment, job_cell_wckey, job_cell_submit_host,
    job_cell_mail_keys, job_cell_command, job_cell_input_file, job_cell_output_file, job_cell_error_file;
