# Served at /openapi.json. A test holds its paths to the table in routes.rs.
openapi: 3.0.3
info:
  title: salt-api
  description: Salt's rest_cherrypy interface. Each answer is JSON or YAML, as Accept asks.
  version: '3008.2'
security: [{token: []}, {cookie: []}]
paths:
  /:
    get:
      operationId: welcome
      summary: List the clients
      security: []
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
    post:
      operationId: runSignedIn
      summary: Run lowstates as the token's user
      requestBody: {$ref: '#/components/requestBodies/Lowstates'}
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /login:
    get:
      operationId: loginHint
      summary: Ask for a login
      security: []
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
    post:
      operationId: login
      summary: Get a token and the session cookie
      security: []
      requestBody: {$ref: '#/components/requestBodies/Credentials'}
      responses:
        '200': {$ref: '#/components/responses/Login'}
        default: {$ref: '#/components/responses/Failure'}
  /logout:
    post:
      operationId: logout
      summary: Revoke the token
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /token:
    post:
      operationId: token
      summary: Get a token without a cookie
      security: []
      requestBody: {$ref: '#/components/requestBodies/Credentials'}
      responses:
        '200': {$ref: '#/components/responses/Tokens'}
        default: {$ref: '#/components/responses/Failure'}
  /run:
    post:
      operationId: run
      summary: Run lowstates that carry their own credentials or token
      security: [{}, {token: []}]
      requestBody: {$ref: '#/components/requestBodies/Lowstates'}
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /minions:
    get:
      operationId: minions
      summary: Get every minion's grains
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
    post:
      operationId: startJobs
      summary: Start jobs, and link to them
      requestBody: {$ref: '#/components/requestBodies/Lowstates'}
      responses:
        '202': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /minions/{mid}:
    parameters: [{name: mid, in: path, required: true, schema: {type: string}}]
    get:
      operationId: minion
      summary: Get one minion's grains
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /jobs:
    get:
      operationId: jobs
      summary: List the jobs that the user may see
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /jobs/{jid}:
    parameters: [{name: jid, in: path, required: true, schema: {type: string}}]
    get:
      operationId: job
      summary: Get a job's record in `info`, and its returns
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /keys:
    get:
      operationId: keys
      summary: List the keys by state
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
    post:
      operationId: makeKeys
      summary: Make and accept a key pair for the minion `mid`
      security: [{}, {token: []}]
      requestBody: {$ref: '#/components/requestBodies/NewKey'}
      responses:
        '200': {$ref: '#/components/responses/Archive'}
        default: {$ref: '#/components/responses/Failure'}
  /keys/{mid}:
    parameters: [{name: mid, in: path, required: true, schema: {type: string}}]
    get:
      operationId: key
      summary: Get a key's fingerprint
      responses:
        '200': {$ref: '#/components/responses/Return'}
        default: {$ref: '#/components/responses/Failure'}
  /events:
    get:
      operationId: events
      summary: Follow the events that the user may see
      responses:
        '200': {$ref: '#/components/responses/Events'}
        default: {$ref: '#/components/responses/Failure'}
  /hook:
    post:
      operationId: hook
      summary: Fire the event salt/netapi/hook
      requestBody: {$ref: '#/components/requestBodies/Anything'}
      responses:
        '200': {$ref: '#/components/responses/Fired'}
        default: {$ref: '#/components/responses/Failure'}
  /hook/{tag}:
    parameters: [{name: tag, in: path, required: true, schema: {type: string}}]
    post:
      operationId: hookWithTag
      summary: Fire an event under salt/netapi/hook. The tag may hold slashes.
      requestBody: {$ref: '#/components/requestBodies/Anything'}
      responses:
        '200': {$ref: '#/components/responses/Fired'}
        default: {$ref: '#/components/responses/Failure'}
  /openapi.json:
    get:
      operationId: describe
      summary: Get this description
      security: []
      responses:
        '200': {$ref: '#/components/responses/Description'}
        default: {$ref: '#/components/responses/Failure'}
components:
  securitySchemes:
    token: {type: apiKey, in: header, name: X-Auth-Token}
    cookie: {type: apiKey, in: cookie, name: session_id}
  requestBodies:
    Lowstates:
      required: true
      content:
        application/json: {schema: {$ref: '#/components/schemas/Lowstates'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/Lowstates'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Lowstate'}}
    Credentials:
      required: true
      content:
        application/json: {schema: {$ref: '#/components/schemas/Credentials'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/Credentials'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Credentials'}}
    NewKey:
      required: true
      content:
        application/json: {schema: {$ref: '#/components/schemas/NewKey'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/NewKey'}}
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/NewKey'}}
    Anything:
      content:
        application/json: {}
        application/x-yaml: {}
        application/x-www-form-urlencoded: {}
        text/plain: {}
  responses:
    Return:
      description: The result. For lowstates, an item for each, or for each minion of a batch.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Return'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/Return'}}
    Login:
      description: The session. Its token is also in X-Auth-Token and the cookie.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Login'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/Login'}}
    Tokens:
      description: A token for each set of credentials.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Tokens'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/Tokens'}}
    Fired:
      description: The event is on the bus.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Fired'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/Fired'}}
    Failure:
      description: Why the request was not carried out.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Failure'}}
        application/x-yaml: {schema: {$ref: '#/components/schemas/Failure'}}
    Archive:
      description: A tar archive of minion.pem and minion.pub.
      content: {application/x-tar: {schema: {type: string, format: binary}}}
    Events:
      description: Server-sent events, each with a `tag` line and a `data` line of JSON.
      content: {text/event-stream: {schema: {type: string}}}
    Description:
      description: An OpenAPI document.
      content: {application/json: {}, application/x-yaml: {}}
  schemas:
    Credentials:
      type: object
      required: [username, password, eauth]
      properties:
        username: {type: string}
        password: {type: string, format: password}
        eauth: {type: string, enum: [pam, file, sharedsecret, auto]}
        token_expire: {type: integer}
    NewKey:
      type: object
      required: [mid]
      properties:
        mid: {type: string}
        keysize: {type: integer}
        force: {type: boolean}
        username: {type: string}
        password: {type: string, format: password}
        eauth: {type: string}
    Lowstates:
      oneOf:
        - {$ref: '#/components/schemas/Lowstate'}
        - {type: array, items: {$ref: '#/components/schemas/Lowstate'}}
    Lowstate:
      type: object
      description: For a runner or a wheel function, any other key is a keyword argument.
      required: [fun]
      additionalProperties: true
      properties:
        client:
          type: string
          enum:
            [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async]
        fun: {oneOf: [{type: string}, {type: array, items: {type: string}}]}
        arg: {type: array, items: {}}
        kwarg: {type: object}
        tgt: {oneOf: [{type: string}, {type: array, items: {type: string}}]}
        tgt_type: {type: string, default: glob}
        delimiter: {type: string, default: ':'}
        timeout: {type: number}
        gather_job_timeout: {type: number}
        full_return: {type: boolean}
        metadata: {}
        start_event: {type: boolean}
        batch: {type: string, default: 10%}
        batch_wait: {type: number}
        failhard: {type: boolean}
        subset: {type: integer, default: 3}
        token: {type: string}
        username: {type: string}
        password: {type: string, format: password}
        eauth: {type: string}
    Return: {type: object, required: [return], properties: {return: {}}}
    Login:
      type: object
      properties:
        return:
          type: array
          items:
            type: object
            properties:
              token: {type: string}
              start: {type: number}
              expire: {type: number}
              user: {type: string}
              eauth: {type: string}
              perms: {}
    Tokens:
      type: array
      items:
        type: object
        properties:
          token: {type: string}
          start: {type: number}
          expire: {type: number}
          name: {type: string}
          eauth: {type: string}
    Fired: {type: object, properties: {success: {type: boolean}}}
    Failure: {type: object, properties: {status: {type: integer}, return: {type: string}}}
