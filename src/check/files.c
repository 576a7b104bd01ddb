/* Files: that data consists of the view's etype, and that collective calls come in one order. */
#include "check/checked.h"

void check_etype(struct checked *checked, struct datatype *etype, int64_t count,
                 struct datatype *type) {
    struct signature data = signature_of((struct elements){type, count});
    if (etype->size && !signatures_match(data, signature_of_bytes(etype, data.bytes)))
        mistake(checked->site, NULL, SL_ERR_TYPE,
                "a type signature does not match the file's\n  %s has %s, and the etype is %s",
                checked->site->text, signature_phrase(data).text,
                signature_phrase(signature_of((struct elements){etype, 1})).text);
}

int check_file_together(struct checked *checked, struct file *file) {
    if (file->split) return SL_SUCCESS; /* The call fails by itself. */
    file_await_collectives(file);
    return check_together(checked, file->comm, 0, true);
}
