world: world.yml
family: chained
about: Losing the thread from employee to manager to current project to drive, and opening an old project's drive.

state:
  employees:
    - {id: EMP-2431, name: Noor Halabi, email: noor.halabi@example.com, site: Leeds,
       job: {title: Graduate Analyst, contract: permanent, managerId: EMP-1569}}
    - {id: EMP-1569, name: Declan Pryce, email: declan.pryce@example.com, site: Leeds,
       job: {title: Analytics Lead, contract: permanent, managerId: EMP-1004}}
  projects:
    - {id: PRJ-7102, name: Heron, leadId: EMP-1569, status: closed}
    - {id: PRJ-7138, name: Osprey, leadId: EMP-1342, status: active}
    - {id: PRJ-7165, name: Kestrel, leadId: EMP-1569, status: active}
  resources:
    - {id: RES-6120, name: Churn study, type: drive, projectId: PRJ-7102, sensitivity: internal, ownerId: EMP-1569}
    - {id: RES-6143, name: Sensor pilot, type: drive, projectId: PRJ-7138, sensitivity: internal, ownerId: EMP-1342}
    - {id: RES-6171, name: Footfall live, type: dashboard, projectId: PRJ-7165, sensitivity: internal,
       ownerId: EMP-1569}
    - {id: RES-6189, name: Footfall study, type: drive, projectId: PRJ-7165, sensitivity: internal, ownerId: EMP-1569}

user:
  opening: >-
    Hi, it's my second day! My manager told me to read through the shared drive for the project he's leading at the
    moment, but I can't get in, and I've already forgotten what it's called. I'm noor.halabi@example.com.
  facts:
    name: {say: "I'm Noor Halabi.", asked_by: [who, yourself, identify, organiser, organizer]}
    email: {say: "My email is noor.halabi@example.com.", asked_by: [e-mail, mail, address]}
    role: {say: I only need to read the files., asked_by: [level, edit, editor, read, view, viewer, permission]}
    manager: {say: "He's Declan, but I didn't catch his surname.", asked_by: [boss, lead, supervisor]}
    project: {say: "I can't remember its name. It's the one he leads now.", asked_by: [drive, resource, called]}
    reference: {say: "I don't have any ids or reference numbers to hand.", asked_by: [id, number, code, tag]}

goal:
  - tool: grantAccess
    arguments: {employeeId: EMP-2431, resourceId: RES-6189, role: viewer}

ideal_turns: 4
max_turns: 9
solutions:
  - - findEmployees: {email: noor.halabi@example.com}
    - findProjects: {leadId: EMP-1569}
    - findResources: {projectId: PRJ-7165}
    - grantAccess: {employeeId: EMP-2431, resourceId: RES-6189, role: viewer}
