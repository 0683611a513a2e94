declare module "pgpass" {
  export default function pgpass(
    connection: { host: string; port: number; database: string | undefined; user: string | undefined },
    found: (password: string | undefined) => void,
  ): void;
}
