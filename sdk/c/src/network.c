// HTTP and sockets.

#include "internal.h"

typedef enum : uint8_t { TRUST_SYSTEM, TRUST_CERTIFICATES, TRUST_ANYONE } wire_trust;

typedef struct {
    uint16_t status;
    wire_pairs headers;
    uint32_t body;
} wire_response;

static const double DEFAULT_TIMEOUT = 60;

IMPORT("http", "send")
void host_http(SLICE, SLICE, SLICE, SLICE, wire_trust, SLICE, double, void *);
IMPORT("sockets", "connect") void host_connect(salt_protocol, SLICE, uint16_t, double, void *);
IMPORT("sockets", "[method]connection.send") void host_send(uint32_t, SLICE, void *);
IMPORT("sockets", "[method]connection.receive") void host_receive(uint32_t, uint32_t, void *);
IMPORT("sockets", "[resource-drop]connection") void host_connection_drop(uint32_t);
IMPORT("sockets", "resolve") void host_resolve(SLICE, void *);
IMPORT("sockets", "local-addresses") void host_local_addresses(void *);

static salt_value *header_map(wire_pairs headers) {
    salt_value *map = salt_map();
    for (size_t at = 0; at < headers.size; at++) {
        char *name = (char *)headers.items[at].name.data;
        for (char *letter = name; *letter; letter++) {
            *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
        }
        const char *value = or_empty(headers.items[at].value).data;
        const char *earlier = salt_as_text(salt_get(map, name), nullptr);
        salt_set(map, name, earlier ? salt_format("%s\n%s", earlier, value) : value);
    }
    return map;
}

salt_response salt_http(salt_request request) {
    const char *method = request.method ? request.method : "GET";
    const char *certificates = salt_bytes_of(request.certificates).data;
    wire_trust trust = request.certificates   ? TRUST_CERTIFICATES
                       : request.trust_anyone ? TRUST_ANYONE
                                              : TRUST_SYSTEM;
    wire_pairs headers = salt_pairs_(request.headers, "headers");
    double timeout = request.timeout != 0 ? request.timeout : DEFAULT_TIMEOUT;
    wire_response response =
        HOST(wire_response, READY(method, request.url, certificates), host_http, TEXT(method),
             TEXT(request.url), headers.items, headers.size, BYTES(request.body), trust,
             TEXT(certificates), timeout);
    return (salt_response){response.status, header_map(response.headers),
                           salt_reader_(response.body)};
}

salt_connection salt_connect(salt_protocol protocol, const char *host, uint16_t port,
                             double timeout) {
    return HOST(salt_connection, READY(host), host_connect, protocol, TEXT(host), port, timeout);
}

static bool is_open(salt_connection connection) {
    if (!connection.handle_) {
        salt_fail("the module used a connection that is not open");
    }
    return !salt_failed();
}

void salt_send(salt_connection connection, salt_bytes bytes) {
    HOST_DO(is_open(connection), host_send, connection.handle_, BYTES(bytes));
}

salt_bytes salt_receive(salt_connection connection, uint32_t limit) {
    return or_empty(HOST(salt_bytes, is_open(connection), host_receive, connection.handle_, limit));
}

void salt_disconnect(salt_connection *connection) {
    if (connection->handle_) {
        host_connection_drop(connection->handle_);
        connection->handle_ = 0;
    }
}

salt_value *salt_resolve(const char *host) {
    return salt_texts_(HOST(wire_texts, READY(host), host_resolve, TEXT(host)));
}

salt_addresses salt_local_addresses(void) {
    return HOST(salt_addresses, !salt_failed(), host_local_addresses);
}
